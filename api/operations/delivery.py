"""Composing context for agents."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from yesterlog.api.home import VECTOR, guarded
from yesterlog.api.operations.audit import Auditing
from yesterlog.api.operations.extraction import Extracting
from yesterlog.api.operations.recall import Recalling
from yesterlog.api.operations.sessions import Entry
from yesterlog.events.admission.admit import cap
from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.bodies.sessions import Checkpoint
from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import PERSONAL, Event
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.delivery import items as choosing
from yesterlog.processors.delivery import render
from yesterlog.processors.delivery.context import Context, Item
from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.recall.filters import Filters
from yesterlog.projections.recall.results import Hit

if TYPE_CHECKING:
    from yesterlog.processors.learning.summaries import Summary

RESUME_BUDGET = 1500
COMPACTION_BUDGET = 2000
PROMPT_BUDGET = 600

_QUERY_BYTES = 2000
_REDACTED = re.compile(r"\[REDACTED:[^\]]*\]")
_CANDIDATES = 60
_HITS = 20
_MOST_WITH_A_PROMPT = 3
_CHECKPOINTS = 3
_DAYS_OF_CHECKPOINTS = 14
# Each kind of candidate, so that a flood of recent facts cannot hide an old rule.
_SHORTLISTS = (
    "pinned",
    "authority = 'user' AND kind IN ('convention', 'preference', 'decision')",
    "authority != 'tool'",
)


class Delivering(Extracting, Auditing, Recalling):
    """Composing context appends nothing. Whoever hands it to an agent calls `record_delivery`."""

    _kept_summary: "tuple[object, Summary | None] | None" = None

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
        last = self._last_summary(project, session)
        rest = [
            *choosing.summary_items(last, "the last session", ("goal", "outcome", "open")),
            *self._checkpoints(project, None)[:1],
            *choosing.summary_items(last, "the last session", ("failed", "changed")),
            *choosing.best_items(memories, self._clock()),
        ]
        told = self._told(session) if again else set()
        items = [*choosing.pinned_items(memories), *(i for i in rest if i.id not in told)]
        model = self.model_status()
        notes = [*notices, *([model.warning] if model and model.warning else [])]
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
        query = self._query(prompt)
        hits = self._relevant(_REDACTED.sub("", query), project, session)[:_MOST_WITH_A_PROMPT]
        items = [choosing.hit_item(hit, "related to this prompt") for hit in hits]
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
        if project is None:  # to `thread` and `summarize`, None is any project
            project = Path.cwd()
        memories = self._shortlist(project)
        thread = self.thread(session, project=project)
        try:
            summary = self.summarize(session, project=project, store=False)
        except NotFound:
            summary = None
        earlier = "earlier in this session"
        noted = [m for m in memories if m.session == session or (thread and m.at >= thread[0].at)]
        items = [
            *choosing.pinned_items(memories),
            *choosing.summary_items(summary, earlier, ("goal", "corrections", "failed")),
            *self._checkpoints(project, session, thread),
            *choosing.best_items(noted, self._clock()),
            *choosing.summary_items(summary, earlier, ("open",)),
            *choosing.statement_items(thread),
            *choosing.best_items(memories, self._clock()),
        ]
        return self._context("compaction", items, project, session, budget)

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
        text, chosen = render.pack(choosing.without_repeats(items), budget, notices)
        key = self._projects.key(project)
        return Context(
            occasion=occasion, project=key, session=session, text=text, items=chosen, query=query
        )

    def _query(self, text: str) -> str:
        # Redacted before it is cut, or a secret across the cut would survive.
        return cap(self._recorder.admission.clean_text(text), _QUERY_BYTES).strip()

    def _last_summary(self, project: ProjectRef, session: str | None) -> "Summary | None":
        """Kept until its ground changes, since summing up reads every step of a session."""
        recent = tuple(s for s in self.sessions(project=project, limit=10) if s.id != session)
        types = [EventErased.TYPE, SessionSummarized.TYPE]
        changes = (self._log.read(types=[type], newest_first=True) for type in types)
        ground = (recent, [event.position for found in changes for event in islice(found, 1)])
        kept = self._kept_summary
        if kept is None or kept[0] != ground:
            summary = self.last_summary(project=project, other_than=session)
            kept = self._kept_summary = ground, summary
        return kept[1]

    def _relevant(self, prompt: str, project: ProjectRef, session: str | None) -> list[Hit]:
        """Memories first, then at most one message."""
        from yesterlog.processors.delivery.relevance import Subject
        from yesterlog.projections.recall.ranker import default_ranker
        from yesterlog.projections.recall.router import Router

        if not (subject := Subject(prompt, self._clock())):
            return []
        # Recall is silent when most of a query is unknown, as most of a new task is.
        ranker = msgspec.structs.replace(default_ranker(), silent_below=0)
        filters = Filters(kinds=("memory", "user", "assistant", "checkpoint"))
        with self._recall_scope(project, False, filters, None) as scope:
            found = Router(scope, ranker, _HITS, False, None, False).recall(prompt).hits
        hits = choosing.new_to_session(found, session, self._told(session))
        memories = [hit for hit in hits if hit.kind == "memory"]
        pairs = zip(memories, self._similarities(prompt, memories), strict=True)
        messages = (hit for hit in hits if hit.kind != "memory" and subject.fits_message(hit))
        return [*(pair[0] for pair in pairs if subject.fits_memory(*pair)), *islice(messages, 1)]

    def _similarities(self, prompt: str, hits: Sequence[Hit]) -> list[float]:
        query = self._vectors.query(prompt) if hits and self._vectors.enabled else None
        if query is None:
            return [math.nan] * len(hits)
        events = self._log.by_ids(hit.id for hit in hits)
        positions = [events[hit.id].position for hit in hits]
        return list(self._vectors.similarities(self._current([VECTOR])[VECTOR], query, positions))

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
