"""The order in which a fresh import would have stored the steps."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from yesterlog.events.log.store import Log
from yesterlog.events.model import Event

_PAGE = 500


def steps_in_order(log: Log) -> Iterator[tuple[Event, bool]]:
    """Each step to learn from, and whether it is its session's last.

    That is the log's order, but for steps that a repair added at its end, such as the late result
    of a command. They cite a step, and go back to their row of the transcript.
    """
    rows: dict[object, list[tuple[int, int]]] = defaultdict(list)
    places = []
    for step in log.steps():
        envelope = step.envelope
        session = (envelope.project, envelope.session)
        earlier, place = rows[session], step.position
        index = bisect_right(earlier, (envelope.seq, place))
        if index == len(earlier):
            earlier.append((envelope.seq, place))
        elif envelope.causes:
            place = earlier[index][1]
        places.append((place, place == step.position, envelope.seq, step.position, session))
    places.sort(key=lambda place: place[:4])
    lasts = set({session: position for *_, position, session in places}.values())
    for start in range(0, len(places), _PAGE):
        positions = [place[3] for place in places[start : start + _PAGE]]
        steps = log.by_positions(positions)
        yield from ((steps[position], position in lasts) for position in positions)
