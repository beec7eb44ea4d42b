"""The steps of each turn of a session, so that those of a turn that is taken back get marked."""

from collections.abc import Iterable, Iterator

from yesterlog.events.amendments import amend
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.model import Draft
from yesterlog.events.sources.transcript import Spot


class Turns:
    def __init__(self) -> None:
        self._steps: list[tuple[str, str | None]] = []
        self._starts: list[int] = []

    def __len__(self) -> int:
        return len(self._starts)

    def begin(self) -> None:
        self._starts.append(len(self._steps))

    def noting(self, drafts: Iterable[Draft]) -> Iterator[Draft]:
        for draft in drafts:
            if isinstance(draft.body, Step):
                self._steps.append((draft.id, draft.session))
            yield draft

    def keep_first(self, count: int, spot: Spot) -> list[Draft]:
        """Take back the later turns. Steps that came from another session stand there still."""
        if count >= len(self):
            return []
        start = self._starts[count]
        taken = [id for id, session in self._steps[start:] if session == spot.session]
        del self._steps[start:], self._starts[count:]
        mark = StepAmended(abandoned=True)
        return [
            amend(id, mark, key="abandoned", project=spot.project, session=spot.session, at=spot.at)
            for id in taken
        ]
