"""Reads a model's reply. One bad lesson does not take the others with it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import msgspec

from yesterlog.events.bodies.lessons import ProposedGuard, Relation
from yesterlog.events.bodies.memories import Situation
from yesterlog.events.errors import InvalidInput

MAX_REPLY_BYTES = 2**20
_MOST_LESSONS = 300
_MOST_STARTS = 20
_START = re.compile(r'\{\s*"(?:lessons|pairs)"')

T = TypeVar("T")


class BadReply(InvalidInput):
    """Nothing of it was stored, and its batch still waits."""


class Citation(msgspec.Struct, frozen=True):
    step: str
    quote: str


class Answer(msgspec.Struct, frozen=True):
    """A lesson as the model gave it. It names steps and known lessons by label or by id."""

    text: str
    kind: str
    evidence: tuple[Citation, ...]
    explicit: bool | None = None
    paths: tuple[str, ...] = ()
    when: Situation | None = None
    same_as: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    guard: ProposedGuard | None = None


class _Verdict(msgspec.Struct):
    pair: str
    relation: Relation


class Reply(NamedTuple):
    answers: list[Answer]
    malformed: int
    verdicts: dict[str, Relation]
    """By the pair's label."""


def read_reply(text: str) -> Reply:
    """Models think aloud first, and wrap their JSON in a code fence or in prose."""
    if len(text) > MAX_REPLY_BYTES:
        raise BadReply(f"the reply is over {MAX_REPLY_BYTES:,} characters")
    text = text.rpartition("</think>")[2]
    found = [value for value in _objects(text) if isinstance(value.get("lessons"), list)]
    if not found:
        if _START.search(text):
            raise BadReply("the reply's JSON is cut short or malformed")
        raise BadReply('the reply holds no JSON object with "lessons"; the model may have refused')
    lessons, pairs = found[-1]["lessons"], found[-1].get("pairs")
    answers = list(_each(map(_tidied, lessons[:_MOST_LESSONS]), Answer))
    verdicts = _each(pairs if isinstance(pairs, list) else (), _Verdict)
    return Reply(answers, len(lessons) - len(answers), {v.pair: v.relation for v in verdicts})


def _objects(text: str) -> Iterator[dict[str, Any]]:
    starts = [text.find("{"), *(match.start() for match in _START.finditer(text))]
    for start in starts[:_MOST_STARTS]:
        with suppress(ValueError, RecursionError):
            value, _ = json.JSONDecoder(strict=False).raw_decode(text, max(start, 0))
            if isinstance(value, dict):
                yield value


def _tidied(lesson: Any) -> Any:
    """Null means absent, one item stands for a list of it, and a situation may be just its name."""
    if not isinstance(lesson, dict):
        return lesson
    fields = {name: value for name, value in lesson.items() if value not in (None, "", {})}
    for name in ("evidence", "paths", "same_as", "replaces"):
        if not isinstance(fields.get(name, []), list):
            fields[name] = [fields[name]]
    if isinstance(fields.get("when"), str):
        fields["when"] = {"name": fields["when"]}
    return fields


def _each(values: Any, shape: type[T]) -> Iterator[T]:
    for value in values:
        with suppress(msgspec.ValidationError, UnicodeError):
            yield msgspec.convert(value, shape, strict=False)
