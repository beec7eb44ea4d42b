"""The recorded text of any kind of event: to match it, to preview it, and to check that it went."""

import json
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import msgspec

from yesterlog.events.bodies.dreams import DreamCompleted, DreamExamined
from yesterlog.events.bodies.lessons import BatchAnswered
from yesterlog.events.model import Event

WORDLESS = (DreamCompleted.TYPE, DreamExamined.TYPE, BatchAnswered.TYPE)
"""These hold ids, numbers and fixed phrases, about many memories at once."""

# Fields whose values are ids, or our own words, such as "user".
_OURS = frozenset(
    {"role", "kind", "occasion", "origin", "status", "action", "id", "step", "repeats", "replaces"}
)
# A tool's input and a stored item have no fixed shape, so their keys and numbers are text too.
_FREE_FORM = ("input", "value")
# Clients give these in nearly every call, so matching them would take every tool step.
_PARAMETERS = frozenset(
    {"command", "cmd", "description", "timeout", "workdir", "path", "file_path", "filePath"}
    | {"content", "old_string", "new_string", "pattern", "query", "prompt", "url", "limit"}
)
_UNSEEN = re.compile("\x1b\\[[0-?]*[ -/]*[@-~]|\x1b\\(B|[\xad\u200b-\u200f\u2060\ufeff]")
_PREVIEW_CHARS = 300


def texts_of(event: Event) -> Iterator[str]:
    """In the order of the body's fields."""
    if event.body and event.envelope.type not in WORDLESS:
        yield from _texts(msgspec.json.decode(event.body), is_free=False)


def contains(event: Event, text: str) -> bool:
    """Whatever the letter case, spacing, Unicode form, colour codes, and JSON or URL escapes."""
    wanted = _folded_spellings(text)
    return any(one in value for value in map(_folded, texts_of(event)) for one in wanted)


def spellings(text: str) -> set[str]:
    """The ways in which programs write one text."""
    forms = {text, *(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))}
    forms |= {case(form) for form in forms for case in (str.lower, str.upper, str.title)}
    escaped = {json.dumps(form)[1:-1] for form in forms}
    return forms | escaped | {quote(form, safe="", errors="replace") for form in forms}


def preview(event: Event) -> str:
    """One line that tells a person which event this is."""
    if event.envelope.type in WORDLESS:
        return "ids and numbers only"
    body = msgspec.json.decode(event.body or b"{}")
    fields = body if isinstance(body, dict) else {}
    tool = fields.get("tool")
    if isinstance(tool, dict):
        given = tool.get("input")
        parts = [tool.get("name"), list(given.values()) if isinstance(given, dict) else given]
        texts = [text[:100] for text in _texts(parts, is_free=False)] + [fields.get("text")]
    else:
        texts = [fields["text"]] if fields.get("text") else list(texts_of(event))
    line = " · ".join(str(text)[: 4 * _PREVIEW_CHARS] for text in texts if text)
    return " ".join(_UNSEEN.sub("", line).split())[:_PREVIEW_CHARS] or "no text"


def _texts(value: Any, *, is_free: bool) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, is_free=is_free)
    elif isinstance(value, dict):
        for key, item in value.items():
            if is_free or not key.isidentifier():
                yield key
            elif key in _OURS and not isinstance(item, dict):
                continue
            if key == "input" and not is_free and isinstance(item, dict):
                item = [one if name in _PARAMETERS else {name: one} for name, one in item.items()]
            yield from _texts(item, is_free=is_free or key in _FREE_FORM)
    elif is_free and type(value) in (int, float):
        yield str(value)


@lru_cache(maxsize=256)
def _folded_spellings(text: str) -> frozenset[str]:
    return frozenset(filter(None, map(_folded, spellings(text)))) if _folded(text) else frozenset()


def _folded(text: str) -> str:
    if "\x1b" in text or not text.isascii():
        text = unicodedata.normalize("NFKC", _UNSEEN.sub("", text))
    return " ".join(text.casefold().split())
