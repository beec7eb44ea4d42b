"""Links between events and the entities that they name.

Only hashes of entities are stored, so the file is small and holds no recorded word.
"""

import hashlib
import heapq
import math
import struct
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

import apsw

from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Checkpoint, Step, Tool
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import Event
from yesterlog.projections.graph.entities import Entity, Touch, mentions, touched_by
from yesterlog.projections.protocol import digest_rows

__all__ = ["HUB", "Entity", "Graph", "linked", "mentions"]

HUB = 200
"""An entity with this many links is too common to lead anywhere; counting stops here."""

_PATH_DEPTH = 4
_WEIGHT_OF_TOUCH = {Touch.MENTIONED: 0.5, Touch.USED: 0.7, Touch.CHANGED: 1.0}
_WEIGHT_OF_KIND = {"file": 1.0, "error": 1.0, "symbol": 0.8, "command": 0.6, "name": 0.6}
_PARTIAL_PATH = 0.45

# An event's edge: an entity's hash, and the link's strength.
_EDGE = struct.Struct("<qB")
_Edge = tuple[int, int]

# A link's key is the entity's hash XOR the project's, which keeps projects apart in one column.
_SCHEMA = """
CREATE TABLE nodes(
    position INTEGER PRIMARY KEY, id TEXT NOT NULL, project INTEGER NOT NULL, edges BLOB NOT NULL
);
CREATE TABLE links(
    key INTEGER, touch INTEGER, position INTEGER, PRIMARY KEY(key, touch, position)
) WITHOUT ROWID;
"""


class Graph:
    name = "graph"
    version = 3

    def create(self, db: apsw.Connection) -> None:
        db.execute(_SCHEMA)

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        nodes = []
        links: list[tuple[int, int, int]] = []
        for event in events:
            if edges := _edges(_touches(event)):
                position, project = event.position, _hash(event.envelope.project)
                packed = b"".join([_EDGE.pack(*edge) for edge in edges])
                nodes.append((position, event.envelope.id, project, packed))
                links += [(key ^ project, touch, position) for key, touch in edges]
        db.executemany("INSERT INTO nodes VALUES(?, ?, ?, ?)", nodes)
        db.executemany("INSERT INTO links VALUES(?, ?, ?)", links)

    def erase(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        for event in events:
            project = _hash(event.envelope.project)
            edges = _stored_edges(db, event.position)
            db.executemany(
                "DELETE FROM links WHERE key = ? AND touch = ? AND position = ?",
                [(key ^ project, touch, event.position) for key, touch in edges],
            )
            db.execute("DELETE FROM nodes WHERE position = ?", (event.position,))

    def digest(self, db: apsw.Connection) -> str:
        return digest_rows(
            db.execute("SELECT id, project, edges FROM nodes"),
            db.execute("SELECT key, touch, id FROM links LEFT JOIN nodes USING(position)"),
        )


def linked(
    db: apsw.Connection, projects: Collection[str], entities: Iterable[Entity], limit: int
) -> dict[int, float]:
    """The positions of events that name the entities, with their weights, best first.

    Each entity adds at most 1: less when it is common or only mentioned. Among equals the latest
    come first.
    """
    cut = max(limit, HUB)
    lookups = [
        (entity, key, sure, _links(db, projects, key, cut))
        for entity in dict.fromkeys(entities)
        for key, sure in _lookups(db, projects, entity)
    ]
    counts: Counter[Entity] = Counter()
    for entity, _, _, links in lookups:
        counts[entity] += len(links)
    weights: dict[int, float] = defaultdict(float)
    counted: dict[Entity, set[int]] = defaultdict(set)
    # Rarest first: a hub's list is cut short, so it is also asked about the best found so far.
    for entity, key, sure, links in sorted(lookups, key=lambda lookup: counts[lookup[0]]):
        if len(links) >= cut:
            links += _links_at(db, projects, key, _best(weights, limit))
        scale = sure * _WEIGHT_OF_KIND[entity.kind] * _rarity(counts[entity])
        seen = counted[entity]
        for touch, position in links:
            if position not in seen:
                seen.add(position)
                weights[position] += scale * _WEIGHT_OF_TOUCH[touch]
    return _best(weights, limit)


def _touches(event: Event) -> dict[Entity, Touch]:
    match event.envelope.type:
        case Step.TYPE if event.envelope.origin != "yesterlog":
            step = event.read(Step)
            if step.tool or step.role == "tool":
                return touched_by(step.tool or Tool(name=""), step.text)
            text = step.text
        case Checkpoint.TYPE:
            checkpoint = event.read(Checkpoint)
            text = f"{checkpoint.title}\n{checkpoint.text}"
        case MemoryNoted.TYPE:
            text = event.read(MemoryNoted).text
        case _:
            return {}
    return dict.fromkeys(mentions(text), Touch.MENTIONED)


def _edges(touches: dict[Entity, Touch]) -> list[_Edge]:
    edges: dict[int, int] = {}
    for entity, touch in touches.items():
        for key in _keys(entity):
            edges[key] = max(touch, edges.get(key, touch))
    return list(edges.items())


@lru_cache(maxsize=16384)
def _keys(entity: Entity) -> Sequence[int]:
    """A file is filed under each of its endings, and under its whole name when that is short."""
    if entity.kind != "file":
        return [_hash(f"{entity.kind} {entity.name}")]
    endings = _endings(entity.name)
    keys = [_hash(f"file {ending}") for ending in endings]
    if len(endings) < _PATH_DEPTH and not entity.name.startswith("/"):
        keys.append(_hash(f"whole {entity.name}"))
    return keys


def _lookups(
    db: apsw.Connection, projects: Collection[str], entity: Entity
) -> Iterator[tuple[int, float]]:
    """The keys to look under, closest first, each with how surely it means this entity."""
    if entity.kind != "file":
        yield _hash(f"{entity.kind} {entity.name}"), 1.0
        return
    longest, *shorter = _endings(entity.name)
    if entity.name.startswith("/"):
        # The file may be known from a clone in another folder: take the longest known ending.
        while shorter and not _links(db, projects, _hash(f"file {longest}"), 1):
            longest, *shorter = shorter
    sure = "/" in longest or "/" not in entity.name
    yield _hash(f"file {longest}"), 1.0 if sure else _PARTIAL_PATH
    for ending in shorter:
        yield _hash(f"whole {ending}"), 1.0 if "/" in ending else _PARTIAL_PATH


def _endings(path: str) -> list[str]:
    parts = path.lstrip("/").split("/")[-_PATH_DEPTH:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _links(
    db: apsw.Connection, projects: Collection[str], key: int, limit: int
) -> list[tuple[Touch, int]]:
    """Each project's closest and latest links, straight from the index however many there are."""
    query = (
        "SELECT touch, position FROM links WHERE key = ? ORDER BY touch DESC, position DESC LIMIT ?"
    )
    return list(db.executemany(query, [(key ^ _hash(name), limit) for name in projects]))


def _links_at(
    db: apsw.Connection, projects: Collection[str], key: int, positions: Iterable[int]
) -> list[tuple[Touch, int]]:
    query = (
        "SELECT touch, position FROM links WHERE key = ? AND touch IN (1, 2, 3)"
        f" AND position {IN_LIST}"
    )
    wanted = as_list(positions)
    return list(db.executemany(query, [(key ^ _hash(name), wanted) for name in projects]))


def _stored_edges(db: apsw.Connection, position: int) -> list[_Edge]:
    packed = db.execute("SELECT edges FROM nodes WHERE position = ?", (int(position),)).get
    return list(_EDGE.iter_unpack(packed or b""))


def _rarity(links: int) -> float:
    return 1 / (1 + math.log(min(max(links, 1), HUB)) / 2)


def _best(weights: dict[int, float], limit: int) -> dict[int, float]:
    return dict(heapq.nlargest(limit, weights.items(), key=lambda item: (item[1], item[0])))


@lru_cache(maxsize=1024)
def _hash(name: str) -> int:
    digest = hashlib.blake2b(name.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
