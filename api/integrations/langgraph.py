"""LangGraph's `BaseStore` on the log. It needs the `langgraph` extra."""

import asyncio
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any

import apsw
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from yesterlog.api.memory import Memory
from yesterlog.api.operations.items import ItemChange, StoredItem
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.repository.projects import ProjectRef

__all__ = ["YesterlogStore"]

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_MOST_QUERY_WORDS = 100


class YesterlogStore(BaseStore):
    """Items of one project (default: the current folder's), each with its history."""

    def __init__(self, memory: Memory, *, project: ProjectRef = None) -> None:
        self._memory = memory
        self._project = memory.project_key(project)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see the store as it was before the batch."""
        ops = list(ops)
        results = [None if isinstance(op, PutOp) else self._read(op) for op in ops]
        if changes := [_change(op) for op in ops if isinstance(op, PutOp)]:
            self._memory.write_items(changes, project=self._project)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def history(self, namespace: tuple[str, ...], key: str) -> list[StoredItem]:
        """Every version of an item, oldest first. A deletion has the value None."""
        return self._memory.item_history(namespace, key, project=self._project)

    def restore(self, namespace: tuple[str, ...], key: str, version: str) -> None:
        """Make the version with this id, from `history`, the current one."""
        if all(item.id != version for item in self.history(namespace, key)):
            raise NotFound(f"the item {key!r} has no version {version!r}")
        self._memory.restore_item(version)

    def restore_to(self, at: datetime, namespace_prefix: tuple[str, ...] = ()) -> int:
        """Bring every item under the prefix back to a time. Returns how many changed."""
        return self._memory.restore_items(at, namespace_prefix, project=self._project)

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            item = self._memory.item(op.namespace, op.key, project=self._project)
            return None if item is None else Item(**_fields(item))
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            found = {
                namespace[: op.max_depth]
                for namespace in self._memory.item_namespaces(project=self._project)
                if all(_fits(namespace, condition) for condition in op.match_conditions or ())
            }
            return sorted(found)[op.offset : op.offset + op.limit]
        raise InvalidInput(f"a store has no operation {type(op).__name__}")

    def _search(self, op: SearchOp) -> list[SearchItem]:
        prefix, project = op.namespace_prefix, self._project
        if not (op.filter or op.query):
            page = self._memory.items(prefix, project=project, limit=op.limit, offset=op.offset)
            return [SearchItem(**_fields(item)) for item in page]
        items = [
            item
            for item in self._memory.items(prefix, project=project)
            if all(_passes((item.value or {}).get(k), v) for k, v in (op.filter or {}).items())
        ]
        scores = _scores(op.query or "", items)
        items.sort(key=lambda item: -scores.get(item.id, -1))
        page = items[op.offset : op.offset + op.limit]
        return [SearchItem(**_fields(item), score=scores.get(item.id)) for item in page]


def _change(op: PutOp) -> ItemChange:
    if op.ttl is not None:
        raise InvalidInput("items do not expire, so `ttl` must be None")
    fields = None if op.index is None else tuple(op.index or ())
    return ItemChange(op.namespace, op.key, op.value, fields)


def _fields(item: StoredItem) -> dict[str, Any]:
    names = ("namespace", "key", "value", "created_at", "updated_at")
    return {name: getattr(item, name) for name in names}


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    if condition.match_type not in ("prefix", "suffix"):
        raise InvalidInput(f"a namespace has no {condition.match_type!r} to match")
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(condition.path[::step], namespace[::step], strict=False)
    return len(namespace) >= len(condition.path) and all(w in ("*", label) for w, label in pairs)


def _passes(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if any(str(name).startswith("$") for name in wanted):
            return all(_compares(value, name, operand) for name, operand in wanted.items())
        return isinstance(value, dict) and all(_passes(value.get(k), v) for k, v in wanted.items())
    if isinstance(wanted, list | tuple):
        is_alike = isinstance(value, list) and len(value) == len(wanted)
        return is_alike and all(map(_passes, value, wanted))
    return bool(value == wanted)


def _compares(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        raise InvalidInput(f"a filter has no operator {name!r}")
    try:
        return bool(_ORDERINGS[name](float(value), float(operand)))
    except (TypeError, ValueError, OverflowError):  # dates, say, or a missing field
        are_texts = isinstance(value, str) and isinstance(operand, str)
        return are_texts and bool(_ORDERINGS[name](value, operand))


def _scores(query: str, items: Sequence[StoredItem]) -> dict[str, float]:
    """BM25 of the items that hold a word of the query, as a share of the best one's."""
    words = list(dict.fromkeys(re.findall(r"\w+", query)))[:_MOST_QUERY_WORDS]
    if not words:
        return {}
    with closing(apsw.Connection(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(id UNINDEXED, text, tokenize=porter)")
        rows = [(item.id, "\n".join(_searched_texts(item))) for item in items]
        db.executemany("INSERT INTO texts VALUES(?, ?)", rows)
        match = " OR ".join(f'"{word}"' for word in words)
        ranked = "SELECT id, -rank FROM texts(?) ORDER BY rank"
        found: list[Any] = db.execute(ranked, (match,)).fetchall()
    return {id: score / found[0][1] for id, score in found}


def _searched_texts(item: StoredItem) -> Iterator[str]:
    if item.fields is None:
        return _texts([item.key, item.value])
    return (text for path in item.fields for text in get_text_at_path(item.value, path))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    elif value is not None:
        yield str(value)
