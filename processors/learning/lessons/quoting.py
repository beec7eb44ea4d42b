"""Finds the turns in which the user said what an agent quotes."""

from collections.abc import Collection, Sequence

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.log.store import Log
from yesterlog.processors.learning.lessons.grounding import holds_quote
from yesterlog.processors.learning.lessons.reply import Citation
from yesterlog.processors.learning.lessons.selection import Turn, is_usable

_MOST_SESSIONS = 3
# Fewer turn up in other sessions by chance, and would pass for a repeat.
_FEWEST_BYTES_OF_A_REPEAT = 20
_TURNS_A_READ = 500


def citations(
    log: Log, turns: Sequence[Turn], quote: str, session: str | None, named: Collection[str]
) -> list[Citation]:
    """One for each session: the named turns first, then this session's, then the latest."""
    ordered = sorted(turns, key=lambda t: (t.id in named, t.session == session, t), reverse=True)
    most = _MOST_SESSIONS if len(quote.encode()) >= _FEWEST_BYTES_OF_A_REPEAT else 1
    found: dict[str | None, Citation] = {}
    for start in range(0, len(ordered), _TURNS_A_READ):
        some = ordered[start : start + _TURNS_A_READ]
        events = log.by_positions(turn.position for turn in some)
        for turn in some:
            event = events[turn.position]
            if is_usable(event) and holds_quote(event.read(Step).text, quote):
                found.setdefault(turn.session, Citation(turn.id, quote))
            if len(found) == most:
                return list(found.values())
    return list(found.values())
