"""The only way into the log: repair, drop what is private, redact, then cap."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from yesterlog.events.admission.privacy_tags import privacy_of
from yesterlog.events.clock import require_aware
from yesterlog.events.errors import InvalidInput
from yesterlog.events.json_values import encode_json
from yesterlog.events.limits import MAX_BODY_BYTES, MAX_LABEL_CHARS, MAX_NESTING, MAX_TEXT_BYTES
from yesterlog.events.model import Draft, Envelope, Event

_PRIVATE_TAG = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_BLOB_CHARS = 4096
_BLOB = re.compile(rf"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{{{_BLOB_CHARS},}}")
_SMALLEST_CAP = 256
_SHORT = 32


class Admission:
    def __init__(self, replica: str, *, redact: bool = True) -> None:
        self._replica = replica
        self._redacts = redact
        # Keys, roles and tool names repeat often.
        self._clean_short = lru_cache(maxsize=4096)(self.clean_text)
        self._label = lru_cache(maxsize=1024)(self._clean_label)

    def admit(self, draft: Draft, now: datetime, traceparent: str | None = None) -> Event | None:
        """The event to store, or None if a privacy tag stops the write."""
        privacy = privacy_of(draft.privacy_tags) if draft.privacy_tags else "open"
        if privacy is None:
            return None
        envelope = Envelope(
            id=draft.id,
            type=draft.body.TYPE,
            version=draft.body.VERSION,
            project=self._label(draft.project),
            branch=draft.branch and self._label(draft.branch),
            session=draft.session and self._label(draft.session),
            parent_session=draft.parent_session and self._label(draft.parent_session),
            seq=draft.seq,
            agent=draft.agent and self._label(draft.agent),
            author=draft.author and self._label(draft.author),
            origin=draft.origin,
            replica=self._replica,
            at=_in_utc(draft.at),
            recorded_at=now,
            causes=draft.causes,
            targets=draft.targets,
            overrides=draft.overrides,
            privacy=privacy,
            traceparent=traceparent,
        )
        return Event(envelope, _encode_within_cap(self._clean(draft.body, "", 0)))

    def clean_text(self, text: str, name: str = "") -> str:
        """Text as the log would keep it. `name` is its key, if it is a field of an object."""
        if not text.isascii() or "\0" in text:
            text = repair_unicode(text)
        if "<" in text:
            text = drop_private_spans(text)
        if self._redacts:
            text = self._redact_field(name, text)
        return cap(_cut_blobs(text), MAX_TEXT_BYTES) if len(text) > _BLOB_CHARS else text

    @cached_property
    def _redact_field(self) -> Callable[[str, str], str]:
        """Its rules are slow to import, and a command that only reads needs none."""
        from yesterlog.events.admission.redaction import redact_field

        return redact_field

    def _clean_label(self, label: str) -> str:
        if len(label) > MAX_LABEL_CHARS:
            raise InvalidInput(f"the name {label[:40]!r}… is over {MAX_LABEL_CHARS:,} characters")
        return self.clean_text(label)

    def _clean(self, value: Any, name: str, depth: int) -> Any:
        if isinstance(value, str):
            return (self._clean_short if len(value) < _SHORT else self.clean_text)(value, name)
        if value is None or isinstance(value, (int, float, datetime)):
            return value
        if depth > MAX_NESTING:
            raise InvalidInput(f"the input is nested more than {MAX_NESTING} levels deep")
        depth += 1
        if isinstance(value, msgspec.Struct):
            fields = {}
            for key in value.__struct_fields__:
                if (item := getattr(value, key)) is not msgspec.UNSET:
                    fields[key] = item and self._clean(item, "", depth)
            return fields
        if isinstance(value, (list, tuple, set, frozenset)):
            return [self._clean(item, name, depth) for item in value]
        if isinstance(value, (dict, Mapping)):
            return {
                self._clean(str(key), "", 0): self._clean(item, str(key), depth)
                for key, item in value.items()
            }
        return self.clean_text(str(value), name)


def repair_unicode(text: str) -> str:
    """Join surrogate pairs; replace lone surrogates, and NUL, at which SQLite clients stop."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def drop_private_spans(text: str) -> str:
    """Remove `<private>…</private>`. A span that is never closed runs to the end."""
    kept, depth, start = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            if depth == 0:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth -= 1
            start = tag.end()
    return "".join(kept) + ("[… cut: <private> was not closed]" if depth else text[start:])


def cap(text: str, limit: int) -> str:
    """At most `limit` bytes: the head and the tail, with the cut marked between them."""
    data = text.encode()
    if len(data) <= limit:
        return text
    half = (limit - 64) // 2
    head, tail = data[:half].decode(errors="ignore"), data[-half:].decode(errors="ignore")
    return f"{head}\n[… cut {len(data) - 2 * half:,} bytes …]\n{tail}"


def _in_utc(at: datetime) -> datetime:
    if isinstance(at, datetime) and at.tzinfo is UTC:
        return at
    require_aware("at", at)
    try:
        return at.astimezone(UTC)
    except OverflowError as error:
        raise InvalidInput(f"the time {at.isoformat()} is out of range") from error


def _cut_blobs(text: str) -> str:
    """Base64 images and the like take room and mean nothing to a search."""
    half = _BLOB_CHARS // 2
    if all(text.find(" ", at, at + half) >= 0 for at in range(0, len(text) - half + 1, half)):
        return text
    return _BLOB.sub(lambda blob: cap(blob[0], _SMALLEST_CAP), text)


def _encode_within_cap(body: dict[str, Any]) -> bytes:
    limit = MAX_TEXT_BYTES
    fitted = body
    while len(encoded := encode_json(fitted)) > MAX_BODY_BYTES:
        limit //= 2
        if limit < _SMALLEST_CAP:
            raise InvalidInput(f"the event has too many parts to fit in {MAX_BODY_BYTES:,} bytes")
        fitted = _shrink(body, limit)
    return encoded


def _shrink(value: Any, limit: int, name: str = "") -> Any:
    if isinstance(value, str):
        return cap(value, limit)
    if name == "input" and len(encoded := encode_json(value)) > 4 * limit:
        # A tool's input has no fixed shape, so a sprawling one may become text.
        return cap(encoded.decode(), limit)
    if isinstance(value, dict):
        return {key: _shrink(item, limit, key) for key, item in value.items()}
    if isinstance(value, list):
        items = value[: limit // 32] if name == "files" else value
        return [_shrink(item, limit) for item in items]
    return value
