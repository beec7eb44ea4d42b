"""The ledger as it stands now, as it stood at a position of the log, or as of a date."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

import apsw
import msgspec

from yesterlog.events.bodies.memories import MemoryKind
from yesterlog.events.clock import to_micros
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import Origin, Privacy
from yesterlog.projections.ledger.rules import MemoryState, Status
from yesterlog.projections.ledger.transitions import END, Transitions


class LedgerEntry(msgspec.Struct, frozen=True):
    """A row of the ledger. Times are in microseconds, and lists are JSON."""

    position: int
    id: str
    project: str
    at: int
    recorded_at: int
    origin: Origin
    privacy: Privacy
    branch: str | None
    session: str | None
    agent: str | None
    author: str | None
    causes: str
    text: str | None
    kind: MemoryKind | None
    tags: str | None
    ref: str | None
    paths: str | None
    situation: str | None
    sessions: str | None
    suggested: int | None
    """Whether it was noted as a suggestion, whatever became of it."""
    state: MemoryState

    @property
    def status(self) -> Status:
        return "erased" if self.text is None else self.state.status

    @property
    def took_effect(self) -> bool:
        """False for a suggestion that was never accepted."""
        return not (self.suggested and self.state.retired_at == self.at)

    @property
    def order(self) -> tuple[int, str]:
        return self.at, self.id


_COLUMNS = ", ".join([*LedgerEntry.__struct_fields__[:-1], *MemoryState._fields, "settled"])
_OWN = len(LedgerEntry.__struct_fields__) - 1


class View:
    """Keeps what it has read, so it must not outlive the snapshot that it reads from."""

    def __init__(
        self, db: apsw.Connection, *, as_of: datetime | None = None, until: int | None = None
    ) -> None:
        self.db = db
        self.as_of = END if as_of is None else to_micros(as_of)
        self.until = END if until is None else until
        self.transitions = Transitions(db, self.until)
        self._entries: dict[str, LedgerEntry] = {}
        self._earlier: dict[str, MemoryState] = {}
        self._survivors: dict[str, LedgerEntry] = {}

    def select(self, where: str, *values: Any) -> list[LedgerEntry]:
        """`where` is matched against today's rows; the entries have their state in this view."""
        rows: list[Any] = self.db.execute(
            f"SELECT {_COLUMNS} FROM memories WHERE {where} AND +position <= ? AND +at <= ?",
            (*values, self.until, self.as_of),
        ).fetchall()
        if stale := [r[1] for r in rows if r[-1] > self.until and r[1] not in self._earlier]:
            self._earlier |= self.transitions.states(stale)
        entries = [self._entry(row) for row in rows]
        self._entries.update((entry.id, entry) for entry in entries)
        return entries

    def of_projects(self, projects: Collection[str]) -> list[LedgerEntry]:
        return self.select(f"project {IN_LIST}", as_list(projects))

    def listed(
        self, projects: Collection[str], *, retired: bool, include_private: bool
    ) -> list[LedgerEntry]:
        """What a list of the projects' memories shows, oldest first."""
        return [
            entry
            for entry in sorted(self.of_projects(projects), key=lambda entry: entry.order)
            if entry.status == "current" or (retired and entry.status != "erased")
            if include_private or entry.privacy == "open"
        ]

    def changed_since(self) -> list[LedgerEntry]:
        """The entries whose state in this view may differ from the one that is stored."""
        return [] if self.until == END else self.select("settled > ?", self.until)

    def by_ids(self, ids: Iterable[str]) -> dict[str, LedgerEntry]:
        wanted = set(ids)
        if missing := [id for id in wanted if id not in self._entries]:
            self.select(f"id {IN_LIST}", as_list(missing))
        return {id: self._entries[id] for id in wanted if id in self._entries}

    def get(self, id: str | None) -> LedgerEntry | None:
        if id is not None and id not in self._entries:
            self.select("id = ?", id)
        return self._entries.get(id or "")

    def members(self, entry: LedgerEntry) -> list[LedgerEntry]:
        """What was merged into the entry, oldest first, and the entry itself."""
        members = [entry]
        while earlier := self.get(members[-1].state.previous):
            members.append(earlier)
        return members[::-1]

    def survivor(self, entry: LedgerEntry) -> LedgerEntry:
        """The memory that the entry was merged into, in the end; or the entry itself."""
        path = []
        while entry.state.status == "merged" and entry.id not in self._survivors:
            path.append(entry.id)
            entry = self._successor(entry)
        survivor = self._survivors.get(entry.id, entry)
        self._survivors.update(dict.fromkeys(path, survivor))
        return survivor

    def heir(self, entry: LedgerEntry) -> LedgerEntry:
        """Where all merges and supersessions of the entry lead."""
        while (entry := self.survivor(entry)).state.status == "superseded":
            entry = self._successor(entry)
        return entry

    def _successor(self, entry: LedgerEntry) -> LedgerEntry:
        successor = self.get(entry.state.successor)
        if successor is None:
            raise apsw.CorruptError(f"the ledger lacks the successor of {entry.id}")
        return successor

    def _entry(self, row: Any) -> LedgerEntry:
        state = self._earlier.get(row[1])
        if state is None:
            status, retired_at, successor, previous, pinned, authority, forks, _ = row[_OWN:]
            forks = tuple(msgspec.json.decode(forks)) if forks else ()
            state = MemoryState(
                status, retired_at, successor, previous, bool(pinned), authority, forks
            )
        if state.retired_at is not None and state.retired_at > self.as_of:
            state = state._replace(status="current", retired_at=None, successor=None, forks=())
        fields: list[Any] = [*row[:_OWN], state]
        return LedgerEntry(*fields)
