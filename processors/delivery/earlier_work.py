"""The state of the work, as items: summaries, checkpoints, and what was left unfinished."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice

import msgspec

from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.maintenance import EventErased
from yesterlog.events.bodies.sessions import Checkpoint
from yesterlog.events.bodies.summaries import SessionSummarized
from yesterlog.events.clock import to_micros
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.branches import USUAL_DEFAULTS
from yesterlog.processors.delivery import items
from yesterlog.processors.delivery.context import Item
from yesterlog.processors.learning.episodes.episode import Episode, episodes
from yesterlog.processors.learning.session_summaries import best_summary
from yesterlog.processors.learning.summaries import Summary, draft_summary
from yesterlog.processors.live_projections import LiveProjections
from yesterlog.projections.episodic.entries import entry_of
from yesterlog.projections.episodic.steps import SessionStep, session_steps
from yesterlog.projections.ledger.branches import NO_BRANCH
from yesterlog.projections.ledger.transitions import END

_STILL_OPEN = timedelta(days=14)
_SESSIONS_SEARCHED = 5
_MOST_CHECKPOINTS = 3
_UNFINISHED = "unfinished work on this branch"


class EarlierWork:
    """`until` hides what happened at that time or later."""

    def __init__(self, recorder: Recorder, projections: LiveProjections) -> None:
        self._recorder, self._log = recorder, recorder.log
        self._projections = projections
        # Summing up reads every step of a session, which a hook has no time for each time.
        self._summed_up = lru_cache(maxsize=16)(self._sum_up)

    def last_session(
        self,
        scope: frozenset[str],
        other_than: str | None,
        branch: str | None,
        until: datetime | None,
        *,
        finished_too: bool,
    ) -> list[Item]:
        """Of the latest session on the branch in which something was asked or done."""
        now = until or self._recorder.clock()
        for session, position, was_asked_for in self._latest_sessions(
            scope, other_than, branch, until
        ):
            summary, last = self._summed_up(session, scope, until, position, self._last_change())
            if summary is None or not (summary.goal or summary.changed or summary.failed):
                continue
            if finished_too:
                parts = ("goal", "outcome", "open", "failed", "changed")
                return items.summary_items(summary, "the last session", parts)
            if was_asked_for:  # a program's run is not the user's to take up
                is_recent = last and now - last.last_at < _STILL_OPEN
                return _unfinished(summary, last) if last and is_recent else []
        return []

    def so_far(
        self, scope: frozenset[str], session: str, until: datetime | None
    ) -> tuple[Summary | None, list[SessionStep]]:
        steps = self._steps(session, scope, until)
        plain = draft_summary(steps)
        return best_summary(self._recorder, plain) if plain else None, steps

    def checkpoints(
        self,
        scope: frozenset[str],
        branch: str | None,
        until: datetime | None,
        during: tuple[str, datetime | None] | None = None,
    ) -> list[Item]:
        """The latest on the branch, or those of a session, given with the time when it began."""
        now = until or self._recorder.clock()

        def belongs(event: Event) -> bool:
            envelope = event.envelope
            if not event.body or envelope.privacy != "open" or (until and envelope.at >= until):
                return False
            if during is None:
                is_here = branch in NO_BRANCH or envelope.branch in (*NO_BRANCH, branch)
                return is_here and now - envelope.at < _STILL_OPEN
            session, began = during
            if envelope.session is None:  # over MCP, the session is not always known
                return began is not None and envelope.at >= began
            return envelope.session == session

        events = self._log.read(projects=scope, types=[Checkpoint.TYPE], newest_first=True)
        found = islice(filter(belongs, events), 1 if during is None else _MOST_CHECKPOINTS)
        return [items.entry_item(entry_of(event), "checkpoints") for event in found]

    def without_withdrawn(self, found: Sequence[Item]) -> list[Item]:
        """A memory that was retracted, replaced or forgotten must not return as its message."""
        ids = {id for item in found for id in (item.id, *item.sources)}
        ids |= {id for event in self._log.by_ids(ids).values() for id in event.envelope.causes}
        with self._projections.ledger() as view:
            rows = view.db.execute(
                "SELECT source FROM sources JOIN memories ON id = memory"
                f" WHERE source {IN_LIST}"
                " AND (text IS NULL OR status IN ('retracted', 'superseded'))",
                (as_list(ids),),
            )
            withdrawn = self._log.by_ids(id for (id,) in rows).values()
        texts = [" ".join(entry_of(event).text.split()) for event in withdrawn if event.body]

        def is_withdrawn(line: str) -> bool:
            words = " ".join(line.split()).removeprefix("Request: ").rstrip("…[] ")
            return any(words in text or text in words for text in texts)

        kept = []
        for item in found:
            if lines := [line for line in item.text.splitlines() if not is_withdrawn(line)]:
                kept.append(msgspec.structs.replace(item, text="\n".join(lines)))
        return kept

    def _latest_sessions(
        self,
        scope: frozenset[str],
        other_than: str | None,
        branch: str | None,
        until: datetime | None,
    ) -> Iterator[tuple[str, int, bool]]:
        """Those whose last step was on the branch, with its position, and whether a user spoke."""
        db, end = self._projections.get("episodic").db, to_micros(until) if until else END
        recent = db.execute(
            f"SELECT session, project, prompts FROM totals WHERE project {IN_LIST}"
            " AND first_at < ?2 AND session IS NOT ?3 AND prompts + tool_calls AND NOT private"
            " ORDER BY min(last_at, ?2) DESC LIMIT 100",
            (as_list(scope), end, other_than),
        )
        last_steps = [
            (*row, session, prompts)
            for session, project, prompts in list(recent)
            for row in db.execute(
                "SELECT at, position, branch, parent FROM entries WHERE session = ? AND project = ?"
                " AND at < ? AND kind IN ('user', 'assistant', 'tool') ORDER BY at DESC LIMIT 1",
                (session, project, end),
            )
        ]
        here = (
            (session, position, bool(prompts))
            for _, position, its_branch, parent, session, prompts in sorted(
                last_steps, reverse=True
            )
            if parent is None and (branch in NO_BRANCH or its_branch in (*NO_BRANCH, branch))
        )
        return islice(here, _SESSIONS_SEARCHED)

    def _sum_up(
        self, session: str, scope: frozenset[str], until: datetime | None, *versions: int
    ) -> tuple[Summary | None, Episode | None]:
        summary, steps = self.so_far(scope, session, until)
        return summary, next(reversed(episodes(steps)), None) if steps else None

    def _steps(
        self, session: str, scope: frozenset[str], until: datetime | None
    ) -> list[SessionStep]:
        steps = session_steps(self._log, session, scope)
        return [step for step in steps if until is None or step.envelope.at < until]

    def _last_change(self) -> int:
        """The position of the last event, but for steps, that may change a summary."""
        types = (EventErased.TYPE, StepAmended.TYPE, SessionSummarized.TYPE)
        latest = (next(self._log.read(types=[type], newest_first=True), None) for type in types)
        return max((event.position for event in latest if event), default=0)


def _unfinished(summary: Summary, episode: Episode) -> list[Item]:
    """Edits without a commit mean little on a main branch: many users commit by themselves."""
    is_aside = episode.branch not in (*NO_BRANCH, *USUAL_DEFAULTS)
    is_closed = episode.ending in ("merged", "committed") and not episode.open
    is_open = summary.open or (episode.ending == "open" and episode.files and is_aside)
    if is_closed or not is_open:
        return []
    parts = [part for part in episode.parts() if part[0] in ("Request", "Changed", "Outcome")]
    lines = [f"{label}: {text}" for label, text in (*parts, *(("Open", t) for t in summary.open))]
    return [
        Item(
            id=episode.id,
            text="\n".join(line[:300] for line in lines[:10]),
            at=episode.last_at,
            origin="yesterlog",
            kind="open work",
            reason=_UNFINISHED,
            sources=tuple(dict.fromkeys((*episode.sources, *summary.sources))),
        )
    ]
