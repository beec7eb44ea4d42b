"""Validates what arrives for one project, and appends it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

import msgspec

from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id
from yesterlog.events.kafka.records import Member, Record, project_of, read_record
from yesterlog.events.model import Draft, Envelope, Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.telemetry import tracing
from yesterlog.processors.erasure import selection
from yesterlog.processors.relay.checkpoints import Refusal, RelayCheckpoints
from yesterlog.processors.relay.rules import DECISIONS, ERASED, REVERTED, SharingRules, objection

_REFUSALS_KEPT = 20


class Arrivals(msgspec.Struct):
    appended: list[Event] = []
    refusals: list[Refusal] = []
    erased: bool = False
    """If so, call `Memory.finish_erasures` once the transaction has committed."""


class Inbox:
    def __init__(self, recorder: Recorder, project: str, *, steps: bool = True) -> None:
        """`steps` says whether this home's own steps are the team's to erase."""
        self._recorder = recorder
        self._log = recorder.log
        self._project = project
        self._steps = steps
        self._checkpoints = RelayCheckpoints(self._log, project)

    def take(self, records: Iterable[Record]) -> Arrivals:
        """Append in one transaction, or in the caller's, which can add its offset.

        Records may repeat, and come in any order. Other projects' are passed over. A bad one is
        dead-lettered, so only a fault of this machine raises.
        """
        arrivals, events, members = Arrivals(), [], {}
        sharing = SharingRules(self._recorder, self._project, self._steps)
        for record in self._news(records):
            try:
                content = read_record(record)
                if isinstance(content, Event):
                    self._check(sharing, content)
                    events.append(content)
                elif content:
                    members[derived_id(content.replica)] = msgspec.json.encode(content)
            except InvalidInput as error:
                arrivals.refusals.append(Refusal(record.offset, str(error)))
        with tracing.processing("receive", events), self._log.transaction():
            self._append(sharing, events, arrivals)
            self._checkpoints.put("member", members)
            if arrivals.refusals:
                before = self._checkpoints.get()
                latest = (*before.refusals, *arrivals.refusals)[-_REFUSALS_KEPT:]
                refused = before.refused + len(arrivals.refusals)
                self._checkpoints.update(refused=refused, refusals=latest)
        return arrivals

    def members(self) -> list[Member]:
        said = self._checkpoints.first("member", -1).values()
        members = (msgspec.json.decode(raw, type=Member) for raw in said)
        return sorted((m for m in members if not m.left), key=lambda m: (m.name, m.replica))

    def _news(self, records: Iterable[Record]) -> list[Record]:
        """Without the repeats, such as this home's own records, unless their event was erased."""
        ours = [record for record in records if project_of(record) in (self._project, None)]
        keys = [(record.key or b"").decode(errors="replace") for record in ours]
        known = self._checkpoints.among("shared", keys).keys()
        settled = known - self._checkpoints.among("erased", known).keys()
        if settled and any(ERASED.encode() in (record.value or b"") for record in ours):
            return ours  # a repeat may follow an erasure of it in this very batch
        return [record for record, key in zip(ours, keys, strict=True) if key not in settled]

    def _check(self, sharing: SharingRules, event: Event) -> None:
        envelope = event.envelope
        if envelope.project != self._project:
            raise InvalidInput("it belongs to another project")
        if reason := objection(event):
            raise InvalidInput(reason)
        if envelope.type in DECISIONS or envelope.type == REVERTED:
            # A pin or a revert may also cancel what only its author holds, so only the
            # memories that it would change here count.
            cancelled = self._log.by_ids(envelope.overrides) if envelope.type == REVERTED else {}
            transitions = (e.envelope for e in cancelled.values() if e.envelope.type in DECISIONS)
            touched = [
                *envelope.targets,
                *(transition.targets[0] for transition in transitions if transition.targets),
            ]
            if touched and sharing.split(touched)[1]:
                raise InvalidInput("it decides about a memory that is not shared")

    def _append(self, sharing: SharingRules, events: list[Event], arrivals: Arrivals) -> None:
        gone: list[Envelope] = []
        for are_erasures, run in groupby(events, lambda event: event.envelope.type == ERASED):
            if are_erasures:
                for erasure in run:
                    gone += self._erase(sharing, erasure, arrivals)
            else:
                arrivals.appended += self._add(list(run))
        if gone:
            now = self._recorder.clock()
            self._recorder.append(selection.erasures_of_derived(self._log, gone, now))

    def _add(self, events: list[Event]) -> list[Event]:
        erased = self._checkpoints.among("erased", (event.envelope.id for event in events))
        ready = []
        for event in events:
            id = event.envelope.id
            if event.body is None and id not in erased:
                # Appended now, it would be a blank body that no erasure accounts for.
                self._checkpoints.put("early", {id: msgspec.json.encode(event.envelope)})
                continue
            if id in erased and event.body is not None:
                self._checkpoints.put("blank", {id: msgspec.json.encode(event.envelope)})
            elif id in erased:
                self._checkpoints.remove("blank", [id])
            ready.append(Event(event.envelope, None) if id in erased else event)
        self._checkpoints.mark("shared", (event.envelope.id for event in ready))
        return self._recorder.append(ready)

    def _erase(self, sharing: SharingRules, erasure: Event, arrivals: Arrivals) -> list[Envelope]:
        """Apply an erasure to the team's events alone, and return those that it reached."""
        envelope = erasure.envelope
        if self._checkpoints.among("shared", [envelope.id]):
            return []
        shared, own = sharing.split(envelope.targets)
        spared = {event.envelope.id for event in own}
        targets = [id for id in envelope.targets if id not in spared]
        # The log would blank any target under the erasure's key, and none under a linked key.
        is_safe = not any(e.body and e.envelope.project == self._project for e in own)
        by_key = defaultdict(list, {} if is_safe else {self._project: targets})
        for event in shared:
            if event.envelope.project != self._project:
                by_key[event.envelope.project].append(event.envelope.id)
        copies = [_narrowed(envelope, key, ids) for key, ids in by_key.items() if ids]
        appended = self._recorder.append([erasure, *copies] if is_safe else copies)
        self._checkpoints.mark("shared", [envelope.id, *(copy.id for copy in copies)])
        self._checkpoints.mark("erased", targets)
        early = self._checkpoints.among("early", targets)
        self._checkpoints.remove("early", early)
        blanks = [Event(msgspec.json.decode(raw, type=Envelope), None) for raw in early.values()]
        arrivals.appended += appended + self._add(blanks)
        arrivals.erased |= bool(appended)
        return [event.envelope for event in shared]


def _narrowed(erasure: Envelope, project: str, targets: list[str]) -> Draft:
    return Draft(
        id=derived_id(erasure.id, project, *targets),
        body=EventErased("forget"),
        project=project,
        origin=erasure.origin,
        at=erasure.at,
        author=erasure.author,
        targets=tuple(targets),
    )
