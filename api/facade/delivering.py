"""Context for agents, and the record of what they were told."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import islice

import msgspec

from yesterlog.api.context import choosing, quoting
from yesterlog.api.context.model import Context, Item
from yesterlog.api.facade.capturing import Capturing
from yesterlog.api.facade.core import guarded
from yesterlog.api.facade.episodes import Entry
from yesterlog.api.facade.extracting import Extracting
from yesterlog.api.facade.recalling import Recalling
from yesterlog.api.facade.remembering import Remembering
from yesterlog.events.admission import cap
from yesterlog.events.bodies.deliveries import ContextDelivered, Delivered
from yesterlog.events.bodies.sessions import Checkpoint, SessionCompacted
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.ids import random_id
from yesterlog.events.model import PERSONAL, Draft, Event
from yesterlog.events.projects import ProjectRef
from yesterlog.projections.ledger_acts import IN_LIST, as_list
from yesterlog.projections.ledger_records import MemoryRecord, records

RESUME_BUDGET = 1500
COMPACTION_BUDGET = 2000
PROMPT_BUDGET = 600

_QUERY_BYTES = 2000
_REDACTED = re.compile(r"\[REDACTED:[^\]]*\]")
_CANDIDATES = 60
_HITS = 10
_CHECKPOINTS = 3
_DAYS_OF_CHECKPOINTS = 14
# Each kind of candidate, so that a flood of recent facts cannot hide an old rule.
_SHORTLISTS = (
    "pinned",
    "authority = 'user' AND kind IN ('convention', 'preference', 'decision')",
    "authority != 'tool'",
)


class Delivery(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    at: datetime
    project: str
    agent: str | None
    occasion: str
    """`erased` if something that it quoted has been forgotten since."""
    query: str | None = None
    text: str = ""
    items: tuple[Delivered, ...] = ()


class Delivering(Extracting, Remembering, Recalling, Capturing):
    """Composing context appends nothing. Whoever hands it to an agent calls `record_delivery`."""

    @guarded
    def resume(
        self,
        *,
        project: ProjectRef = None,
        session: str | None = None,
        budget: int = RESUME_BUDGET,
        again: bool = False,
        notices: Iterable[str] = (),
    ) -> Context:
        """What a session should know at its start, in at most `budget` tokens.

        `again` is for a session that goes on: it gets the pinned memories, and what is new to it.
        """
        memories = self._shortlist(project)
        last = self.last_summary(project=project, other_than=session)
        rest = [
            *choosing.summary_items(last, "the last session", ("goal", "outcome", "open")),
            *self._checkpoints(project, None)[:1],
            *choosing.summary_items(last, "the last session", ("failed", "changed")),
            *choosing.best_items(memories, self._clock()),
        ]
        told = self._told(session) if again else set()
        items = [*choosing.pinned_items(memories), *(i for i in rest if i.id not in told)]
        model = self.model_status()
        notes = [*notices, *filter(None, [model and model.warning])]
        return self._context("start", items, project, session, budget, notices=notes)

    @guarded
    def context_for_prompt(
        self,
        prompt: str,
        *,
        project: ProjectRef = None,
        session: str | None = None,
        budget: int = PROMPT_BUDGET,
    ) -> Context:
        """What is clearly relevant to the prompt and new to the session; usually nothing."""
        query, items = self._query(prompt), []
        words = _REDACTED.sub("", query)
        if any(map(str.isalnum, words)):
            kinds = ("memory", "user", "assistant", "checkpoint")
            hits = self.recall(words, project=project, k=_HITS, kinds=kinds).hits
            items = choosing.relevant_items(words, hits, session, self._told(session))
        return self._context("prompt", items, project, session, budget, query)

    @guarded
    def context_for_failure(
        self,
        output: str,
        *,
        project: ProjectRef = None,
        session: str | None = None,
        budget: int = PROMPT_BUDGET,
    ) -> Context:
        """The fix that worked before, if the output holds a known error. Once per session."""
        output = self._recorder.admission.clean_text(output)
        fix = self.known_fix(output, project=project)
        is_new = fix and fix.privacy == "open" and fix.id not in self._told(session, "failure")
        items = [choosing.memory_item(fix, "this error was fixed before")] if fix and is_new else []
        return self._context("failure", items, project, session, budget, cap(output, _QUERY_BYTES))

    @guarded
    def context_after_compaction(
        self, *, session: str, project: ProjectRef = None, budget: int = COMPACTION_BUDGET
    ) -> Context:
        """What a client's recap tends to lose: the goal, corrections, dead ends, checkpoints."""
        memories = self._shortlist(project)
        thread = self.thread(session, project=project)
        try:
            summary = self.summarize(session, project=project, store=False)
        except NotFound:
            summary = None
        earlier = "earlier in this session"
        noted = [m for m in memories if m.session == session or (thread and m.at >= thread[0].at)]
        prompts = [entry for entry in reversed(thread) if entry.origin == entry.role == "user"]
        items = [
            *choosing.pinned_items(memories),
            *choosing.summary_items(summary, earlier, ("goal", "corrections", "failed")),
            *self._checkpoints(project, session, thread),
            *choosing.best_items(noted, self._clock()),
            *choosing.summary_items(summary, earlier, ("open",)),
            *(choosing.entry_item(p, earlier) for p in prompts if choosing.is_substantial(p.text)),
            *choosing.best_items(memories, self._clock()),
        ]
        return self._context("compaction", items, project, session, budget)

    @guarded
    def record_delivery(self, context: Context, *, agent: str | None = None) -> str | None:
        """Append that an agent was told this. Returns the event's id; None if it was empty."""
        if not context.text:
            return None
        items = tuple(Delivered(item.id, item.score, item.reason) for item in context.items)
        draft = Draft(
            id=random_id(),
            body=ContextDelivered(context.occasion, context.text, context.query, items),
            project=context.project,
            origin="yesterlog",
            at=self._clock(),
            session=context.session,
            agent=agent,
            causes=tuple(dict.fromkeys(id for item in context.items for id in item.sources)),
            targets=tuple(dict.fromkeys(item.id for item in items)),
            privacy_tags=tuple(
                event.envelope.privacy for event in self._log.by_ids(i.id for i in items).values()
            ),
        )
        self._recorder.append([draft])
        return draft.id

    @guarded
    def audit(self, session: str, *, include_private: bool = False) -> list[Delivery]:
        """Exactly what the session was told, in order, with scores and reasons."""
        session = self._recorder.admission.clean_text(session)
        if next(self._log.read(session=session), None) is None:
            raise NotFound(f"no session has the id {session!r}")
        events = self._log.read(session=session, types=[ContextDelivered.TYPE])
        return [_delivery(e) for e in events if include_private or e.envelope.privacy == "open"]

    def warm_up(self) -> None:
        """Load what the first search would otherwise wait for."""
        from yesterlog.projections.error_lines import error_lines

        error_lines("")
        self._vectors.query("")
        self.context_for_prompt("warm up", project="yesterlog")

    def _context(
        self,
        occasion: str,
        items: Sequence[Item],
        project: ProjectRef,
        session: str | None,
        budget: int,
        query: str | None = None,
        notices: Sequence[str] = (),
    ) -> Context:
        if budget < 1:
            raise InvalidInput(f"`budget` must be a number of tokens above 0, not {budget}")
        text, chosen = quoting.pack(choosing.without_repeats(items), budget, notices)
        key = self._projects.key(project)
        return Context(
            occasion=occasion, project=key, session=session, text=text, items=chosen, query=query
        )

    def _query(self, text: str) -> str:
        # Redacted before it is cut, or a secret across the cut would survive.
        return cap(self._recorder.admission.clean_text(text), _QUERY_BYTES).strip()

    def _shortlist(self, project: ProjectRef) -> list[MemoryRecord]:
        """The open memories that could make it into a pack, without reading thousands."""
        projects = as_list(self._projects.scope(project) | {PERSONAL})
        with self._ledger() as view:
            entries = {
                entry.id: entry
                for condition in _SHORTLISTS
                for entry in view.select(
                    f"position IN (SELECT position FROM memories WHERE project {IN_LIST}"
                    " AND retired_at IS NULL AND text IS NOT NULL AND privacy = 'open'"
                    f" AND {condition} ORDER BY at DESC LIMIT ?)",
                    projects,
                    _CANDIDATES * (3 if condition == "pinned" else 1),
                )
                if entry.status == "current"
            }
            return records(view, list(entries.values()))

    def _checkpoints(
        self, project: ProjectRef, session: str | None, thread: Sequence[Entry] = ()
    ) -> list[Item]:
        """The latest ones: of any session, or of this one. Over MCP some name no session."""
        scope, now = self._projects.scope(project), self._clock()
        events = self._log.read(projects=scope, types=[Checkpoint.TYPE], newest_first=True)

        def belongs(event: Event) -> bool:
            envelope = event.envelope
            if session is None:
                return (now - envelope.at).days < _DAYS_OF_CHECKPOINTS
            during = envelope.session is None and bool(thread) and envelope.at >= thread[0].at
            return during or envelope.session == session

        wanted = (e for e in events if e.body and e.envelope.privacy == "open" and belongs(e))
        entries = [self.show(event.envelope.id) for event in islice(wanted, _CHECKPOINTS)]
        return [choosing.entry_item(entry, "checkpoints") for entry in entries]

    def _told(self, session: str | None, occasion: str | None = None) -> set[str]:
        """What the session was told since its last compaction."""
        if session is None:
            return set()
        types = [ContextDelivered.TYPE, SessionCompacted.TYPE]
        events = list(self._log.read(session=session, types=types))
        deliveries = [_delivery(e) for e in events if e.envelope.type == ContextDelivered.TYPE]
        compactions = [d.at for d in deliveries if d.occasion == "compaction"]
        compactions += [e.envelope.at for e in events if e.envelope.type == SessionCompacted.TYPE]
        since = max(compactions, default=None)
        return {
            item.id
            for delivery in deliveries
            if (since is None or delivery.at >= since) and occasion in (None, delivery.occasion)
            for item in delivery.items
        }


def _delivery(event: Event) -> Delivery:
    envelope = event.envelope
    body = event.read(ContextDelivered) if event.body else ContextDelivered("erased", "")
    return Delivery(
        id=envelope.id,
        at=envelope.at,
        project=envelope.project,
        agent=envelope.agent,
        **msgspec.structs.asdict(body),
    )
