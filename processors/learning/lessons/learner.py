"""Hands out batches and takes their replies. Who answers is the caller's affair."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Literal

import msgspec

from yesterlog.events.bodies.dreams import DreamCompleted
from yesterlog.events.bodies.lessons import BatchAnswered
from yesterlog.events.clock import to_micros
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.ids import derived_id
from yesterlog.events.log.ownership import own
from yesterlog.events.model import Draft, Event
from yesterlog.events.recorder import Recorder
from yesterlog.processors.dreaming import runs
from yesterlog.processors.dreaming.consolidation import ALGORITHM, consolidate
from yesterlog.processors.dreaming.decide import decision_id
from yesterlog.processors.dreaming.policy import Policy
from yesterlog.processors.learning.lessons import selection
from yesterlog.processors.learning.lessons.batch import BYTES_A_TOKEN, BYTES_A_TURN, Batch, prompt
from yesterlog.processors.learning.lessons.drafting import Drafter
from yesterlog.processors.learning.lessons.grounding import Ungrounded, ground
from yesterlog.processors.learning.lessons.known import KnownLessons
from yesterlog.processors.learning.lessons.reply import Answer, Reply, read_reply
from yesterlog.processors.learning.lessons.results import Backlog, Learned, LearningBatch
from yesterlog.processors.learning.lessons.selection import Turn, is_usable
from yesterlog.processors.live_projections import LiveProjections
from yesterlog.projections.ledger.rules import CONFLICT
from yesterlog.projections.ledger.view import View

Reach = Literal["all", "own", "finished"]
"""Which turns are due. What nobody asked for reads only this home's own, since a teammate's home
learns from theirs; the daemon also waits until a session has finished."""

BATCH_BYTES = 120_000
_IDLE = timedelta(minutes=30)
_SHORTEST_ID = 8
_FEWEST_TURNS_TO_SHRINK = 40


class _Checkpoint(msgspec.Struct, frozen=True):
    """Of one project. Which turns have been read is in the log itself."""

    waiting: Batch | None = None
    most_bytes: int = BATCH_BYTES
    """Halved each time that the model cannot answer a batch. It grows back with each reply."""
    dead_letters: tuple[str, ...] = ()
    """Turns that it could not answer even alone. They come last, and only when a user asks."""


class Learner:
    def __init__(
        self, recorder: Recorder, projections: LiveProjections, policy: Callable[[], Policy]
    ) -> None:
        self._recorder, self._log = recorder, recorder.log
        self._projections = projections
        self._policy = policy

    def projects(self) -> list[str]:
        """One key of each project that has turns."""
        rows = self._projections.get("episodic").db.execute(
            "SELECT DISTINCT project FROM entries WHERE prompt"
        )
        return sorted({min(self._keys(project)) for (project,) in rows})

    def backlog(self, project: str, reach: Reach = "all") -> Backlog:
        self._finish_interrupted(project)  # with nothing unread, no batch would be asked for
        unread, _ = self._turns(project, reach)
        batches = selection.in_batches(unread, self._checkpoint(project).most_bytes)
        tokens = len(unread) * BYTES_A_TURN // BYTES_A_TOKEN + 1000 * bool(unread)
        sessions = len({turn.session for turn in unread})
        return Backlog(turns=len(unread), sessions=sessions, batches=len(batches), tokens=tokens)

    def next_batch(
        self, project: str, reach: Reach = "all", most_bytes: int = BATCH_BYTES
    ) -> LearningBatch:
        """The same one until it is answered, whatever is recorded meanwhile."""
        self._finish_interrupted(project)
        checkpoint = self._checkpoint(project)
        batch = checkpoint.waiting
        size = min(most_bytes, checkpoint.most_bytes)
        if batch is None or len(batch.turns) > max(size // BYTES_A_TURN, 1):
            unread, read = self._turns(project, reach)
            if not unread:
                return LearningBatch(batch=None)
            episodic = self._projections.get("episodic").db
            with self._projections.ledger() as view:
                chosen = selection.Selection(self._log, episodic, view, project)
                batch = chosen.batch(selection.in_batches(unread, size)[0], read, size)
            with self._log.transaction():
                self._save(project, msgspec.structs.replace(checkpoint, waiting=batch))
                self._log.set_state(f"batch:{batch.id}", project.encode())
        return self._rendered(batch)

    def take_reply(self, batch_id: str, text: str, model: str | None = None) -> Learned:
        """Raises BadReply, and then the batch still waits."""
        if batch_id in self._log.by_ids([batch_id]):
            raise InvalidInput(f"the batch {batch_id} has been answered already")
        batch = self._waiting(batch_id)
        return self._store(batch, batch.labels(), read_reply(text), model)

    def keep(self, project: str, answer: Answer) -> Learned:
        """One lesson from an agent in a live session. It cites steps by their ids."""
        id = derived_id(BatchAnswered.TYPE, answer.text, *(each.step for each in answer.evidence))
        named = {name: name for name in (*answer.same_as, *answer.replaces)}
        batch = Batch(id=id, project=project, steps=())
        return self._store(batch, named, Reply([answer], 0, {}), None)

    def give_up(self, batch_id: str) -> None:
        """The model cannot answer this batch. Try it in halves, and in the end pass it over."""
        batch = self._waiting(batch_id)
        dead = self._checkpoint(batch.project).dead_letters
        if len(batch.turns) == 1:
            dead = tuple(dict.fromkeys((*dead, *batch.turns)))
        half = len(batch.turns) * BYTES_A_TURN // 2
        self._save(batch.project, _Checkpoint(most_bytes=half, dead_letters=dead))

    def shrink(self, batch_id: str) -> None:
        """The model ran out of time. That may not be the batch's fault, so none is passed over."""
        if len(self._waiting(batch_id).turns) >= _FEWEST_TURNS_TO_SHRINK:
            self.give_up(batch_id)

    def tally(self, lessons: Iterable[str]) -> Learned:
        """What has become of these lessons."""
        with self._projections.ledger() as view:
            return _learned(view, lessons, (), None)

    def _turns(self, project: str, reach: Reach) -> tuple[list[Turn], list[Turn]]:
        """Those that are due, and those that have been read."""
        keys, db = self._keys(project), self._projections.get("episodic").db
        turns = selection.user_turns(db, keys)
        read = selection.read_turns(self._log, keys)
        events = self._log.by_positions(turn.position for turn in turns if turn.id not in read)
        unread = [t for t in turns if t.position in events and is_usable(events[t.position])]
        if reach != "all":
            admitted_here = {event.position for event in own(self._log, events.values())}
            unread = [turn for turn in unread if turn.position in admitted_here]
        if reach == "finished":
            over = selection.sessions_over(db, keys, to_micros(self._recorder.clock() - _IDLE))
            unread = [turn for turn in unread if turn.session is None or turn.session in over]
        dead = set(self._checkpoint(project).dead_letters)
        due = [turn for turn in unread if turn.id not in dead] or (unread if reach == "all" else [])
        return due, [turn for turn in turns if turn.id in read]

    def _rendered(self, batch: Batch) -> LearningBatch:
        ids = [id for step in batch.steps for id in (step.id, step.after) if id]
        events = {id: event for id, event in self._log.by_ids(ids).items() if is_usable(event)}
        with self._projections.ledger() as view:
            named = (*batch.known, *batch.dismissed, *(id for pair in batch.pairs for id in pair))
            lessons = {id: entry.text for id, entry in view.by_ids(named).items() if entry.text}
        steps = tuple(step.id for step in batch.steps if step.id in events)
        return LearningBatch(batch=batch.id, prompt=prompt(batch, events, lessons), steps=steps)

    def _store(
        self, batch: Batch, labels: Mapping[str, str], reply: Reply, model: str | None
    ) -> Learned:
        """Under the log's lock, so that nothing is erased between its check and its quoting."""
        self._projections.get("episodic")
        drafts: list[Draft] = []
        reasons = ["it lacks a text, a kind or evidence"] * reply.malformed
        with self._projections.changing_ledger() as view:
            keys = view.transitions.keys(batch.project)
            drafter = Drafter(view, KnownLessons(self._log, view, keys), labels)
            for answer in reply.answers:
                try:
                    lesson = ground(answer, lambda name: self._step(name, labels, keys))
                    drafts += drafter.drafts(answer, lesson)
                except Ungrounded as error:
                    reasons.append(str(error))
            verdicts = (
                (*pair, reply.verdicts.get(f"P{n}")) for n, pair in enumerate(batch.pairs, 1)
            )
            body = BatchAnswered(
                lessons=tuple(dict.fromkeys(draft.id for draft in drafts[::2])),
                dropped=len(reasons),
                verdicts=tuple(verdicts),
                model=model,
            )
            answered = Draft(
                id=batch.id,
                body=body,
                project=batch.project,
                origin="yesterlog",
                at=self._recorder.clock(),
                targets=batch.turns,
            )
            if drafts or batch.turns:
                self._recorder.append([*drafts, answered])
        stored = self._log.by_ids([batch.id]).get(batch.id)
        run = self._conclude(stored) if stored else None
        with self._projections.ledger() as view:
            return _learned(view, body.lessons, reasons, run)

    def _finish_interrupted(self, project: str) -> None:
        """After a crash between a reply and its run, its lessons are stored but not in effect."""
        batch = self._checkpoint(project).waiting
        if batch and (answered := self._log.by_ids([batch.id]).get(batch.id)):
            self._conclude(answered)

    def _conclude(self, answered: Event) -> str | None:
        """Append the run that consolidates a stored reply, once; its id, if it decided anything."""
        project, id = answered.envelope.project, derived_id(ALGORITHM, answered.envelope.id)
        body = answered.read(BatchAnswered) if answered.body else BatchAnswered()
        policy, now = self._policy(), self._recorder.clock()
        with self._projections.changing_ledger() as view:
            is_due = not self._log.by_ids([id])
            findings = consolidate(self._log, view, project, body, policy) if is_due else []
            both = [decision_id(CONFLICT, v[:2]) for v in body.verdicts if v[2] == "both"]
            drafts = [
                msgspec.structs.replace(revert, origin="yesterlog")
                for revert in runs.draft_reverts(project, both if is_due else (), now)
            ]
            if findings:
                run = DreamCompleted(
                    now=now,
                    algorithm=ALGORITHM,
                    policy=msgspec.to_builtins(policy),
                    examined=len(body.lessons),
                    model=body.model,
                    batch=answered.envelope.id,
                )
                head = Draft(id=id, body=run, project=project, origin="yesterlog", at=now)
                head, parts = runs.draft_run(head, (), findings)
                drafts = [head, *parts, *(runs.draft_finding(view, f) for f in findings), *drafts]
            checkpoint = self._checkpoint(project)
            self._recorder.append(drafts)
            if checkpoint.waiting and checkpoint.waiting.id == answered.envelope.id:
                grown = min(BATCH_BYTES, checkpoint.most_bytes * 3 // 2 + BYTES_A_TURN)
                self._save(project, _Checkpoint(None, grown, checkpoint.dead_letters))
        return id if findings else None

    def _step(self, name: str, labels: Mapping[str, str], keys: Collection[str]) -> Event | None:
        name = name.strip("[]… ").lower()
        if name not in labels and len(name) < _SHORTEST_ID:
            return None
        try:
            event = self._log.find(labels.get(name, name))
        except (NotFound, InvalidInput):
            return None
        return event if is_usable(event) and event.envelope.project in keys else None

    def _waiting(self, batch_id: str) -> Batch:
        project = self._log.state(f"batch:{batch_id}") if batch_id.isalnum() else None
        batch = self._checkpoint(project.decode()).waiting if project else None
        if batch is None or batch.id != batch_id:
            raise NotFound(f"no batch {batch_id[:40]!r} waits for a reply; ask for the next one")
        return batch

    def _keys(self, project: str) -> frozenset[str]:
        with self._projections.ledger() as view:
            return view.transitions.keys(project)

    def _checkpoint(self, project: str) -> _Checkpoint:
        return msgspec.json.decode(self._log.state(f"learn:{project}") or b"{}", type=_Checkpoint)

    def _save(self, project: str, checkpoint: _Checkpoint) -> None:
        self._log.set_state(f"learn:{project}", msgspec.json.encode(checkpoint))


def _learned(
    view: View, lessons: Iterable[str], reasons: Sequence[str], run: str | None
) -> Learned:
    heirs = {heir.id: heir for heir in map(view.survivor, view.by_ids(lessons).values())}
    statuses = [heir.status for heir in heirs.values()]
    return Learned(
        kept=statuses.count("current"),
        suggested=statuses.count("suggested"),
        dropped=len(reasons),
        memories=tuple(sorted(heirs)),
        reasons=tuple(dict.fromkeys(reasons)),
        runs=(run,) if run else (),
    )
