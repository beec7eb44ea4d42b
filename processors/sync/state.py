"""What the user chose for sync, and what this home knows of the folder."""

from datetime import datetime
from typing import Any, Literal

import msgspec

from yesterlog.events.log.store import Log
from yesterlog.processors.relay.sections import Sections

CHOICES_STATE = "sync:choices"

Section = Literal["shared", "erased", "early", "due", "listing", "seal", "problem"]
"""By an event's id. shared: it is in the folder. erased: it was forgotten. early: a blank event
that came before its erasure. due: who erased it, while what was derived from it has yet to go.

By a digest of a name. listing: a directory's files, as they were read. seal: a full directory's
own times. problem: why a file could not be read in full.
"""


class SyncChoices(msgspec.Struct, frozen=True):
    folder: str | None = None
    private: bool = False
    excluded: tuple[str, ...] = ()


class SyncCheckpoint(msgspec.Struct, frozen=True):
    rules: str = ""
    """Names the folder and the rules for which all of this holds."""
    sent: int = 0
    """The log has been sent up to this position."""
    noted: int = 0
    """Its erasures are in `erased` up to this one."""
    sweep: bool = False
    """Files may hold text that was erased."""
    looked_at: datetime | None = None
    """When sealed directories were last looked into."""
    sent_at: datetime | None = None
    received_at: datetime | None = None


def load_choices(log: Log) -> SyncChoices:
    return msgspec.json.decode(log.state(CHOICES_STATE) or b"{}", type=SyncChoices)


def save_choices(log: Log, choices: SyncChoices) -> None:
    if choices != load_choices(log):
        log.set_state(CHOICES_STATE, msgspec.json.encode(choices))


class SyncState(Sections[Section]):
    def __init__(self, log: Log) -> None:
        super().__init__(log, "sync:folder:")

    def get(self) -> SyncCheckpoint:
        return msgspec.json.decode(self._log.state(self._prefix) or b"{}", type=SyncCheckpoint)

    def update(self, **fields: Any) -> None:
        checkpoint = msgspec.structs.replace(self.get(), **fields)
        self._log.set_state(self._prefix, msgspec.json.encode(checkpoint))

    def start_over(self, rules: str) -> None:
        """Have every file read again, and then whatever the folder lacks sent."""
        with self._log.transaction():
            for section in ("shared", "listing", "seal", "problem"):
                self.remove(section, self.first(section, -1))
            self.update(rules=rules, sent=0)
