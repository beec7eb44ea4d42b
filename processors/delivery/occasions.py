"""What an agent is told on each occasion: a session's start, a prompt, a failure, a compaction."""

import math
import re
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from yesterlog.events.admission.admit import cap
from yesterlog.events.amendments import ABANDONED
from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.bodies.sessions import Checkpoint
from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.clock import in_local_zone
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import PERSONAL, Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.projects import Projects
from yesterlog.processors.delivery import items, render
from yesterlog.processors.delivery.context import Context, Item, Recipient
from yesterlog.processors.delivery.deliveries import already_told
from yesterlog.processors.delivery.stale import without_stale
from yesterlog.processors.live_projections import VECTOR, LiveProjections
from yesterlog.projections.episodic import projection as episodic
from yesterlog.projections.episodic.entries import Entry, entries_at, entry_of
from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.recall.filters import Filters
from yesterlog.projections.recall.results import Hit

if TYPE_CHECKING:
    from yesterlog.processors.learning.summaries import Summary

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


class Occasions:
    def __init__(
        self, recorder: Recorder, projects: Projects, projections: LiveProjections
    ) -> None:
        self._recorder = recorder
        self._log = recorder.log
        self._clock = recorder.clock
        self._projects = projects
        self._projections = projections
        self._cached_summary: tuple[object, Summary | None] | None = None

    def start(self, to: Recipient, again: bool, notices: Sequence[str]) -> Context:
        scope = self._projects.scope(to.project)
        memories = self._shortlist(scope)
        last = self._last_summary(scope, to.session)
        rest = [
            *items.summary_items(last, "the last session", ("goal", "outcome", "open")),
            *self._checkpoints(scope, None)[:1],
            *items.summary_items(last, "the last session", ("failed", "changed")),
            *items.best_items(memories, self._clock()),
        ]
        told = already_told(self._log, to.session) if again else set()
        chosen = [*items.pinned_items(memories), *(item for item in rest if item.id not in told)]
        return self._context("start", to, chosen, notices=notices)

    def prompt(self, to: Recipient, prompt: str) -> Context:
        # Redacted before it is cut, or a secret across the cut would survive.
        query = cap(self._recorder.admission.clean_text(prompt), _QUERY_BYTES).strip()
        hits = self._relevant(to, _REDACTED.sub("", query))[:_MOST_WITH_A_PROMPT]
        chosen = [items.hit_item(hit, "related to this prompt") for hit in hits]
        return self._context("prompt", to, chosen, query)

    def failure(self, to: Recipient, output: str) -> Context:
        from yesterlog.processors.learning.known_fixes import known_fix

        output = self._recorder.admission.clean_text(output)
        fix = known_fix(self._projections, self._projects.scope(to.project), output)
        is_new = fix and fix.id not in already_told(self._log, to.session, "failure")
        chosen = [items.memory_item(fix, "this error was fixed before")] if fix and is_new else []
        return self._context("failure", to, chosen, cap(output, _QUERY_BYTES))

    def compaction(self, to: Recipient) -> Context:
        from yesterlog.processors.learning.session_summaries import summary_of

        scope = self._projects.scope(to.project)
        session = self._recorder.admission.clean_text(to.session or "")
        memories = self._shortlist(scope)
        order = episodic.thread(self._projections.get("episodic").db, scope, session)
        thread = entries_at(self._log, order)
        summary = summary_of(self._recorder, session, scope)
        earlier = "earlier in this session"
        noted = [m for m in memories if m.session == session or (thread and m.at >= thread[0].at)]
        chosen = [
            *items.pinned_items(memories),
            *items.summary_items(summary, earlier, ("goal", "corrections", "failed")),
            *self._checkpoints(scope, session, thread),
            *items.best_items(noted, self._clock()),
            *items.summary_items(summary, earlier, ("open",)),
            *items.statement_items(thread),
            *items.best_items(memories, self._clock()),
        ]
        return self._context("compaction", to, chosen)

    def _context(
        self,
        occasion: str,
        to: Recipient,
        chosen: Sequence[Item],
        query: str | None = None,
        notices: Sequence[str] = (),
    ) -> Context:
        with self._projections.ledger() as view:
            chosen = list(without_stale(view, chosen))
        text, fitting = render.pack(items.without_repeats(chosen), to.budget, notices)
        return Context(
            occasion=occasion,
            project=self._projects.key(to.project),
            session=to.session,
            text=text,
            items=fitting,
            query=query,
        )

    def _last_summary(self, scope: frozenset[str], session: str | None) -> "Summary | None":
        """Cached until its inputs change, since summing up reads every step of a session."""
        from yesterlog.processors.learning.session_summaries import latest_summary

        db = self._projections.get("episodic").db
        recent = [row for row in episodic.sessions(db, scope, limit=10) if row.session != session]
        types = [EventErased.TYPE, SessionSummarized.TYPE]
        changes = (self._log.read(types=[type], newest_first=True) for type in types)
        inputs = (recent, [event.position for found in changes for event in islice(found, 1)])
        cached = self._cached_summary
        if cached is None or cached[0] != inputs:
            summary = latest_summary(self._recorder, self._projects, db, scope, session)
            cached = self._cached_summary = inputs, summary
        return cached[1]

    def _relevant(self, to: Recipient, prompt: str) -> list[Hit]:
        """Memories first, then at most one message."""
        from yesterlog.processors.delivery.relevance import PromptTopic
        from yesterlog.projections.recall.ranker import default_ranker
        from yesterlog.projections.recall.router import Router

        if not (subject := PromptTopic(prompt, self._clock())):
            return []
        # Recall is silent when most of a query is unknown, as most of a new task is.
        ranker = msgspec.structs.replace(default_ranker(), silent_below=0)
        filters = Filters(kinds=("memory", "user", "assistant", "checkpoint"))
        projects = self._projects.scope(to.project) | {PERSONAL}
        now = in_local_zone(self._clock())
        with self._projections.recall_scope(projects, filters, now) as scope:
            found = Router(scope, ranker, _HITS, False, None, False).recall(prompt).hits
        found = [hit for hit in found if hit.kind == "memory" or ABANDONED not in hit.tags]
        hits = items.new_to_session(found, to.session, already_told(self._log, to.session))
        memories = [hit for hit in hits if hit.kind == "memory"]
        pairs = zip(memories, self._similarities(prompt, memories), strict=True)
        messages = (hit for hit in hits if hit.kind != "memory" and subject.fits_message(hit))
        return [*(pair[0] for pair in pairs if subject.fits_memory(*pair)), *islice(messages, 1)]

    def _similarities(self, prompt: str, hits: Sequence[Hit]) -> list[float]:
        vectors = self._projections.vectors
        query = vectors.query(prompt) if hits and vectors.enabled else None
        if query is None:
            return [math.nan] * len(hits)
        events = self._log.by_ids(hit.id for hit in hits)
        positions = [events[hit.id].position for hit in hits]
        return list(vectors.similarities(self._projections.get(VECTOR), query, positions))

    def _shortlist(self, scope: frozenset[str]) -> list[MemoryRecord]:
        """The open memories that could make it into a pack, without reading thousands."""
        with self._projections.ledger() as view:
            entries = {
                entry.id: entry
                for condition in _SHORTLISTS
                for entry in view.select(
                    f"position IN (SELECT position FROM memories WHERE project {IN_LIST}"
                    " AND retired_at IS NULL AND text IS NOT NULL AND privacy = 'open'"
                    f" AND {condition} ORDER BY at DESC LIMIT ?)",
                    as_list(scope | {PERSONAL}),
                    _CANDIDATES * (3 if condition == "pinned" else 1),
                )
                if entry.status == "current"
            }
            return records(view, list(entries.values()))

    def _checkpoints(
        self, scope: frozenset[str], session: str | None, thread: Sequence[Entry] = ()
    ) -> list[Item]:
        """The latest ones: of any session, or of this one. Over MCP some name no session."""
        now = self._clock()
        events = self._log.read(projects=scope, types=[Checkpoint.TYPE], newest_first=True)

        def belongs(event: Event) -> bool:
            envelope = event.envelope
            if session is None:
                return (now - envelope.at).days < _DAYS_OF_CHECKPOINTS
            during = envelope.session is None and bool(thread) and envelope.at >= thread[0].at
            return during or envelope.session == session

        wanted = (e for e in events if e.body and e.envelope.privacy == "open" and belongs(e))
        return [items.entry_item(entry_of(e), "checkpoints") for e in islice(wanted, _CHECKPOINTS)]
