"""A key-value store on the log, in which every item keeps its history."""

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from yesterlog.api.home import Home
from yesterlog.events.admission.admit import repair_unicode
from yesterlog.events.bodies.store_items import ItemWritten
from yesterlog.events.clock import from_micros, require_aware, to_micros
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.ids import random_id
from yesterlog.events.json_values import encode_json
from yesterlog.events.limits import MAX_BODY_BYTES, MAX_NESTING, MAX_TEXT_BYTES
from yesterlog.events.model import Draft, Event
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.projections.items import Address, Version, versions

_NOW = 2**63 - 1
_CUT = "[… cut"


class ItemChange(NamedTuple):
    namespace: tuple[str, ...]
    key: str
    value: Mapping[str, Any] | None
    """None deletes the item."""
    fields: tuple[str, ...] | None = None
    """The paths within the value that a query looks at. None is all of it."""


class StoredItem(msgspec.Struct, frozen=True, kw_only=True):
    """One version of an item."""

    id: str
    """Its event, which `restore_item` and `forget` take."""
    namespace: tuple[str, ...]
    key: str
    value: dict[str, Any] | None
    """None, in a history, where the item was deleted."""
    fields: tuple[str, ...] | None
    created_at: datetime
    updated_at: datetime


def write_items(home: Home, changes: Iterable[ItemChange], *, project: ProjectRef = None) -> None:
    """Put and delete items, all or none. What admission would cut is refused."""
    latest = {_address(change.namespace, change.key): change for change in changes}
    _write_items(home, home.projects.claim(project), [(c, ()) for c in latest.values()])


def item(
    home: Home, namespace: Sequence[str], key: str, *, project: ProjectRef = None
) -> StoredItem | None:
    """The item as it is now, if there is one."""
    found = _standing(home, project, namespace, key).values()
    return next(iter(_read_items(home, found)), None)


def items(
    home: Home,
    namespace: Sequence[str] = (),
    *,
    project: ProjectRef = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[StoredItem]:
    """The items at or below a namespace, in the order in which they were created."""
    found = _standing(home, project, namespace).values()
    ordered = sorted(found, key=lambda version: (version.created_at, version.address))
    return _read_items(home, ordered[offset:][:limit])


def item_namespaces(home: Home, *, project: ProjectRef = None) -> list[tuple[str, ...]]:
    """The namespaces that hold an item, sorted."""
    return sorted({namespace for namespace, _ in _standing(home, project, ())})


def item_history(
    home: Home, namespace: Sequence[str], key: str, *, project: ProjectRef = None
) -> list[StoredItem]:
    """Every version that was not erased, oldest first."""
    return _read_items(home, _item_versions(home, project, namespace, key, None))


def restore_item(home: Home, id: str) -> None:
    """Make an earlier version the current one, by writing it again."""
    event = home.log.find(id)
    if event.envelope.type != ItemWritten.TYPE or event.body is None:
        raise NotFound(f"{id} is not a version of an item, or it was erased")
    _write_items(home, event.envelope.project, [_again(_stored(event))])


def restore_items(
    home: Home, at: datetime, namespace: Sequence[str] = (), *, project: ProjectRef = None
) -> int:
    """Bring all items at or below a namespace back to a time. Returns how many changed."""
    require_aware("at", at)
    key = home.projects.claim(project)
    with home.log.transaction():
        then = _standing(home, key, namespace, at=to_micros(at))
        newer = _standing(home, key, namespace).keys() - then.keys()
        changes = [_again(item) for item in _read_items(home, then.values())]
        changes += [(ItemChange(*address, None), ()) for address in sorted(newer)]
        return _write_items(home, key, changes)


def _write_items(
    home: Home, project: str, changes: Sequence[tuple[ItemChange, tuple[str, ...]]]
) -> int:
    """Each change comes with the events that it copies, so that erasure follows it."""
    home.projections.get("items")  # catch up first, to hold the write lock only briefly
    with home.log.transaction():
        events, now = [], to_micros(home.clock())
        for number, (change, causes) in enumerate(changes):
            if draft := _next_version(home, project, change, causes, now + number):
                events.append(_admit_whole(home, draft))
        return len(home.recorder.append(events))


def _next_version(
    home: Home, project: str, change: ItemChange, causes: tuple[str, ...], now: int
) -> Draft | None:
    """None if there is nothing to delete or to restore."""
    heads = _item_versions(home, project, change.namespace, change.key, _NOW)
    current = next(iter(_read_items(home, (v for v in heads[-1:] if not v.deleted))), None)
    value = None if change.value is None else _as_json(change.value, "value", 0)
    if not isinstance(value, dict | None):
        raise InvalidInput("an item's value must be a mapping")
    if (causes or value is None) and value == (current and current.value):
        return None
    at = from_micros(max([now, *(version.at + 1 for version in heads)]))
    created_at = current.created_at if current else at
    return Draft(
        id=random_id(),
        body=ItemWritten(tuple(change.namespace), change.key, value, created_at, change.fields),
        project=project,
        origin="agent",
        at=at,
        causes=causes,
        overrides=tuple(version.id for version in heads),
    )


def _admit_whole(home: Home, draft: Draft) -> Event:
    given = draft.body
    assert isinstance(given, ItemWritten)
    name = f"the item {home.recorder.admission.clean_text(given.key)[:80]!r}"
    if (size := len(encode_json(given))) > MAX_BODY_BYTES:
        raise InvalidInput(f"{name} has {size:,} bytes; the most is {MAX_BODY_BYTES:,}")
    event = home.recorder.admit(draft)
    assert event is not None  # only a privacy tag stops a draft, and it has none
    kept = event.read(ItemWritten)
    if (kept.namespace, kept.key) != (given.namespace, given.key):
        raise InvalidInput(f"{name} has a key or namespace that is too long or holds a secret")
    if kept.value != given.value:
        if any(_losses(given.value, kept.value)):
            raise InvalidInput(
                f"{name} would be cut: a text may have {MAX_TEXT_BYTES:,} bytes, and no long"
                " run of base64, no unclosed <private> and no secret as a field's name"
            )
        warnings.warn(f"{name} is stored without its secrets or <private> spans", stacklevel=2)
    return event


def _item_versions(
    home: Home, project: ProjectRef, namespace: Sequence[str], key: str | None, at: int | None
) -> list[Version]:
    _require_labels(namespace, key)
    db = home.projections.get("items").db
    return versions(db, home.projects.scope(project), namespace, key, standing_at=at)


def _standing(
    home: Home,
    project: ProjectRef,
    namespace: Sequence[str],
    key: str | None = None,
    at: int = _NOW,
) -> dict[Address, Version]:
    """Of versions that two homes wrote without knowing of each other, the later wins."""
    latest = {v.address: v for v in _item_versions(home, project, namespace, key, at)}
    return {address: version for address, version in latest.items() if not version.deleted}


def _read_items(home: Home, found: Iterable[Version]) -> list[StoredItem]:
    ids = [version.id for version in found]
    events = home.log.by_ids(ids)
    return [_stored(events[id]) for id in ids if events[id].body is not None]


def _stored(event: Event) -> StoredItem:
    fields = msgspec.structs.asdict(event.read(ItemWritten))
    return StoredItem(id=event.envelope.id, updated_at=event.envelope.at, **fields)


def _again(item: StoredItem) -> tuple[ItemChange, tuple[str, ...]]:
    return ItemChange(item.namespace, item.key, item.value, item.fields), (item.id,)


def _address(namespace: Sequence[str], key: str) -> Address:
    _require_labels(namespace, key)
    if not namespace or key is None:
        raise InvalidInput("an item needs a namespace and a key")
    return tuple(namespace), key


def _require_labels(namespace: Sequence[str], key: str | None) -> None:
    if isinstance(namespace, str) or not all(_is_text(n) and n and "." not in n for n in namespace):
        raise InvalidInput("a namespace is a tuple of texts, none empty and none with a dot")
    if key is not None and not _is_text(key):
        raise InvalidInput("a key must be valid Unicode text, with no NUL")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and repair_unicode(value) == value


def _as_json(value: object, path: str, depth: int) -> Any:
    """Admission would turn anything else into text, so that another value would be read back."""
    if depth >= MAX_NESTING:
        raise InvalidInput(f"the value is nested more than {MAX_NESTING} levels deep")
    if isinstance(value, Mapping) and all(map(_is_text, value)):
        return {key: _as_json(part, f"{path}.{key}", depth + 1) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(part, f"{path}[]", depth + 1) for part in value]
    if value is None or isinstance(value, int) or _is_text(value):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    raise InvalidInput(
        f"`{path[:200]}` cannot be kept as it is. Items hold JSON: finite numbers, valid Unicode"
        f" with no NUL, and mappings with text keys; this is a {type(value).__name__}"
    )


def _losses(given: Any, kept: Any) -> Iterator[bool]:
    """True for each part that lost more than secrets and private spans."""
    if isinstance(given, dict) and isinstance(kept, dict) and given.keys() == kept.keys():
        for key in given:
            yield from _losses(given[key], kept[key])
    elif isinstance(given, list) and isinstance(kept, list) and len(given) == len(kept):
        for pair in zip(given, kept, strict=True):
            yield from _losses(*pair)
    elif isinstance(given, str) and isinstance(kept, str):
        yield len(given.encode()) > MAX_TEXT_BYTES or kept.count(_CUT) > given.count(_CUT)
    else:
        yield given != kept
