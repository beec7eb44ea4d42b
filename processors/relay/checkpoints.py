"""The relay's checkpoint for one project. It is in log.db, to commit with the events."""

from typing import Any, Literal

import msgspec

from yesterlog.events.ids import derived_id
from yesterlog.events.log.store import Log
from yesterlog.processors.relay.sections import Sections

Section = Literal["shared", "erased", "early", "blank", "member"]
"""Each holds a value per id.

shared: the event is on the topic. erased: so is an erasure of it. early: a blank event that came
before its erasure. blank: a blank event to publish again. member: what a replica said of itself.
"""


class Refusal(msgspec.Struct, frozen=True):
    """A dead letter: a record that failed validation. It stays on the topic."""

    offset: int
    reason: str


class RelayCheckpoint(msgspec.Struct, frozen=True, kw_only=True):
    topic_id: str | None = None
    partitions: int | None = None
    offset: int | None = None
    """Of the next record to read."""
    position: int = 0
    """The log has been sent up to here, under the rules that `rules` names."""
    rules: str = ""
    ticked_at: float = 0
    refused: int = 0
    refusals: tuple[Refusal, ...] = ()
    """The latest of them."""


class RelayCheckpoints(Sections[Section]):
    def __init__(self, log: Log, project: str) -> None:
        super().__init__(log, f"relay:{derived_id(project)[:16]}:")

    def get(self) -> RelayCheckpoint:
        return msgspec.json.decode(self._log.state(self._prefix) or b"{}", type=RelayCheckpoint)

    def update(self, **fields: Any) -> None:
        with self._log.transaction():
            checkpoint = msgspec.structs.replace(self.get(), **fields)
            self._log.set_state(self._prefix, msgspec.json.encode(checkpoint))
