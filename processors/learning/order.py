"""The order in which a fresh import would have stored the steps."""

from collections.abc import Iterator

from yesterlog.events.log.store import Log
from yesterlog.events.model import Event

_PAGE = 500


def note_place(log: Log, step: str, *, after: int) -> None:
    """A step that a repair adds goes to the log's end, but belongs after this position."""
    log.set_state(_name(step), str(after).encode())


def place_of(log: Log, step: Event) -> int:
    return int(log.state(_name(step.envelope.id)) or step.position)


def steps_in_order(log: Log) -> Iterator[tuple[Event, bool]]:
    """Each step to learn from, and whether it is its session's last."""
    places = sorted(
        (
            place_of(log, step),
            step.position,
            (step.envelope.project, step.envelope.session),
        )
        for step in log.steps()
    )
    lasts = set({session: position for _, position, session in places}.values())
    for start in range(0, len(places), _PAGE):
        positions = [position for _, position, _ in places[start : start + _PAGE]]
        steps = log.by_positions(positions)
        yield from ((steps[position], position in lasts) for position in positions)


def _name(step: str) -> str:
    return f"place:{step}"
