"""Chooses, without a model, what the next batch shows."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import apsw

from yesterlog.events.bodies.lessons import BatchAnswered
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.ids import derived_id
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.log.store import Log
from yesterlog.events.model import Event
from yesterlog.processors.learning.lessons.batch import BYTES_A_TURN, Batch, Shown
from yesterlog.processors.learning.lessons.excerpts import explanation_strength
from yesterlog.processors.learning.lessons.known import KnownLessons
from yesterlog.processors.learning.resemblance import Resemblance
from yesterlog.projections.episodic.projection import thread
from yesterlog.projections.ledger.queries import conflicts
from yesterlog.projections.ledger.view import LedgerEntry, View

# A small batch still needs the known lessons, or its reply would repeat them.
_LEAST_ROOM = 40_000
_SHARE_OF_KNOWN, _SHARE_OF_DISMISSED = 0.3, 0.05
_SMALL_BATCH = 150
_MOST_EARLIER = 25
_RESEMBLES = 0.25
_FEWEST_CHARS_TO_RESEMBLE = 20
_MOST_PAIRS = 10
_TURNS_FOR_A_CONCLUSION = 3
_SHORTEST_CONCLUSION = 120


class Turn(NamedTuple):
    """Something that the user said. Turns sort by time."""

    at: int
    position: int
    id: str
    session: str | None


def user_turns(episodic: apsw.Connection, projects: Collection[str]) -> list[Turn]:
    rows = episodic.execute(
        f"SELECT at, position, id, session FROM entries WHERE prompt AND project {IN_LIST}"
        " AND NOT private AND parent IS NULL",
        (as_list(projects),),
    )
    return sorted(Turn(*row) for row in rows)


def sessions_over(episodic: apsw.Connection, projects: Collection[str], idle_at: int) -> set[str]:
    """Those that have ended, or have been quiet since then."""
    rows = episodic.execute(
        f"SELECT session FROM totals WHERE project {IN_LIST} GROUP BY session"
        " HAVING max(last_at) <= max(?, coalesce(max(ended_at), 0))",
        (as_list(projects), idle_at),
    )
    return {session for (session,) in rows}


def read_turns(log: Log, projects: Collection[str]) -> set[str]:
    answered = log.read(types=[BatchAnswered.TYPE], projects=projects)
    return {id for event in answered for id in event.envelope.targets}


def is_usable(event: Event) -> bool:
    """Whether a step may be shown to a model, and may teach."""
    envelope = event.envelope
    is_open = event.body is not None and envelope.privacy == "open" and not event.abandoned
    return is_open and envelope.type == Step.TYPE and envelope.origin != "yesterlog"


def in_batches(unread: Sequence[Turn], most_bytes: int) -> list[list[Turn]]:
    """Session by session, in batches of equal size, since a small last one would cost the most."""
    began = {turn.session: turn for turn in reversed(unread)}
    ordered = sorted(unread, key=lambda turn: (began[turn.session], turn))
    count = math.ceil(len(ordered) / max(most_bytes // BYTES_A_TURN, 1))
    size = math.ceil(len(ordered) / max(count, 1))
    return [ordered[start : start + size] for start in range(0, len(ordered), size or 1)]


class Selection:
    def __init__(self, log: Log, episodic: apsw.Connection, view: View, project: str) -> None:
        self._log, self._episodic, self._view = log, episodic, view
        self._project = project
        self._projects = view.transitions.keys(project)
        self._known = KnownLessons(log, view, self._projects)

    def batch(self, turns: Sequence[Turn], read: Sequence[Turn], most_bytes: int) -> Batch:
        room = min(most_bytes, max(_LEAST_ROOM, BYTES_A_TURN * len(turns)))
        texts = list(self._texts(turns).values())
        earlier = self._earlier(texts, read, room) if len(turns) < _SMALL_BATCH else []
        steps = [Shown(turn.id, "earlier") for turn in earlier]
        for session, group in groupby(turns, lambda turn: turn.session):
            steps += self._session(session, {turn.id for turn in group})
        return Batch(
            id=derived_id(BatchAnswered.TYPE, *(turn.id for turn in turns)),
            project=self._project,
            steps=tuple(steps),
            known=_most_related(self._known.live, texts, int(room * _SHARE_OF_KNOWN)),
            dismissed=_most_related(self._known.dismissed, texts, int(room * _SHARE_OF_DISMISSED)),
            pairs=tuple(self._doubtful_pairs()[: min(_MOST_PAIRS, room // 4000)]),
        )

    def _session(self, session: str | None, wanted: set[str]) -> Iterator[Shown]:
        """The wanted turns, and what the agent concluded in the hardest of the work on them."""
        order = thread(self._episodic, self._projects, session)
        found = self._log.by_positions(order)
        shown: list[tuple[Shown, float]] = []
        last_said, is_wanted, effort = None, False, 0.0
        for event in filter(is_usable, map(found.__getitem__, order)):
            id, step = event.envelope.id, event.read(Step)
            if event.envelope.origin == "user":
                is_wanted, effort = id in wanted, 0
                if is_wanted:
                    shown.append((Shown(id, "turn", last_said), math.inf))
                last_said = None
            elif step.tool is not None:
                effort += 1 if step.tool.outcome == "failed" else 0.1
            elif step.role == "assistant":
                last_said = id
                if is_wanted and len(step.text) >= _SHORTEST_CONCLUSION:
                    explains = explanation_strength(step.text)
                    shown.append((Shown(id, "conclusion"), min(effort, 3) + 2 * explains))
                    effort *= explains < 2
        ranked = sorted((row for row in shown[::-1] if 3 <= row[1] < math.inf), key=lambda r: -r[1])
        kept = {step for step, _ in ranked[: max(2, len(wanted) // _TURNS_FOR_A_CONCLUSION)]}
        return (step for step, _ in shown if step.part == "turn" or step in kept)

    def _earlier(self, texts: Sequence[str], read: Sequence[Turn], room: int) -> list[Turn]:
        """What was asked once may not have looked like a lesson until it is asked again."""
        said = self._texts(turn for turn in read if turn.id not in self._known.cited_steps)
        turns, index = list(said), Resemblance(said.values())
        found = [
            (score, turns[place])
            for text in texts
            if len(text.encode()) >= _FEWEST_CHARS_TO_RESEMBLE
            for place, score in index.closest(text, 2)
            if score >= _RESEMBLES and len(said[turns[place]].encode()) >= _FEWEST_CHARS_TO_RESEMBLE
        ]
        best = list(dict.fromkeys(turn for _, turn in sorted(found, reverse=True)))
        return sorted(best[: min(_MOST_EARLIER, room // (4 * BYTES_A_TURN))])

    def _doubtful_pairs(self) -> list[tuple[str, str]]:
        answered = self._log.read(types=[BatchAnswered.TYPE], projects=self._projects)
        asked = {v[:2] for e in answered if e.body for v in e.read(BatchAnswered).verdicts}
        return [
            (older.id, newer.id)
            for newer, older in conflicts(self._view, self._projects)
            if older.privacy == newer.privacy == "open" and (older.id, newer.id) not in asked
        ]

    def _texts(self, turns: Iterable[Turn]) -> dict[Turn, str]:
        wanted = {turn.position: turn for turn in turns}
        events = filter(is_usable, self._log.by_positions(wanted).values())
        return {wanted[event.position]: event.read(Step).text for event in events}


def _most_related(
    entries: Sequence[LedgerEntry], texts: Sequence[str], room: int
) -> tuple[str, ...]:
    """All that fit. Where some must go, lessons and those most like the turns stay."""
    scores = [0.15 * bool(entry.suggested) for entry in entries]
    sizes = [len((entry.text or "").encode()[:400]) + 8 for entry in entries]
    if sum(sizes) > room:
        index, best = Resemblance(entry.text or "" for entry in entries), [0.0] * len(entries)
        for place, score in (pair for text in texts for pair in index.closest(text, 10)):
            best[place] = max(best[place], score)
        scores = [bonus + score for bonus, score in zip(scores, best, strict=True)]
    kept = []
    for place in sorted(range(len(entries)), key=lambda place: (-scores[place], -place)):
        if (room := room - sizes[place]) < 0:
            break
        kept.append(place)
    return tuple(entries[place].id for place in sorted(kept))
