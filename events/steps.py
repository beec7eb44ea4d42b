"""The native step: a line of JSON Lines, a mapping in Python, or an item of an HTTP batch."""

from collections.abc import Callable, Mapping
from datetime import datetime
from itertools import repeat
from os import PathLike
from typing import Any

import msgspec

from yesterlog.events.bodies.sessions import Role, Step, Tool
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id, random_id
from yesterlog.events.limits import MAX_LABEL_CHARS
from yesterlog.events.model import ORIGIN_OF_ROLE, Draft
from yesterlog.events.timestamps import parse_timestamp

STEP_FIELDS = frozenset(
    {"role", "text", "project", "session", "at", "ref", "agent", "author", "tool", "tags"}
    | {"privacy_tags", "branch", "parent_session"}
)
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "tool": "tool"}
_MAPPINGS = (dict, Mapping)  # checking for the abstract class alone is slow
_KINDS = {str: "text", int: "a number", float: "a number", bool: "true or false", list: "a list"}


def draft_step(
    fields: Mapping[str, Any],
    *,
    default_project: Callable[[], str],
    now: datetime,
    seq: int = 0,
) -> Draft:
    """Raises InvalidInput, naming the field, if the mapping is not a step.

    Without a `ref` the id is random. Unknown fields are ignored, and null means absent.
    """
    if not isinstance(fields, _MAPPINGS):
        raise InvalidInput(f"a step is an object with `role` and `text`, not {_kind(fields)}")
    fields = plain_keys(fields)
    step = Step(
        role=_role(fields.get("role")),
        text=_text(fields.get("text")),
        ref=_label(fields, "ref"),
        tool=_tool(fields.get("tool")),
        tags=_strings(fields.get("tags"), "tags"),
    )
    project = _label(fields, "project") or default_project()
    return Draft(
        id=derived_id("step", project, step.ref) if step.ref else random_id(),
        body=step,
        project=project,
        origin=ORIGIN_OF_ROLE[step.role],
        at=_time(fields.get("at")) or now,
        branch=_label(fields, "branch"),
        session=_label(fields, "session"),
        parent_session=_label(fields, "parent_session"),
        seq=seq,
        agent=_label(fields, "agent"),
        author=_label(fields, "author"),
        privacy_tags=_strings(fields.get("privacy_tags"), "privacy_tags"),
    )


def plain_keys(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """The same mapping, with `Role` as `role` and `privacyTags` as `privacy_tags`."""
    if fields.keys() <= STEP_FIELDS:
        return fields
    names = {name.replace("_", ""): name for name in STEP_FIELDS}
    respelt = {
        names.get("".join(filter(str.isalpha, str(key).lower())), key): value
        for key, value in fields.items()
    }
    return {**respelt, **{key: value for key, value in fields.items() if key in STEP_FIELDS}}


def _role(value: object) -> Role:
    if isinstance(value, str) and (role := _ROLES.get(value.strip().lower())):
        return role
    if value is None:
        raise InvalidInput("`role` is missing; it must be user, assistant or tool")
    found = repr(value[:20]) if isinstance(value, str) else _kind(value)
    raise InvalidInput(f"`role` must be user, assistant or tool, not {found}")


def _text(value: object) -> str:
    if value is None:
        raise InvalidInput("`text` is missing")
    if not isinstance(value, str):
        raise InvalidInput(f"`text` must be a string, not {_kind(value)}")
    return value


def _time(value: object) -> datetime | None:
    if value is None or value == "":
        return None
    try:
        return parse_timestamp(value)
    except InvalidInput as error:
        raise InvalidInput(f"`at`: {error}") from error


def _label(fields: Mapping[str, Any], name: str) -> str | None:
    value = fields.get(name)
    if value is None:
        return None
    if not isinstance(value, str):
        if type(value) is int and value.bit_length() <= 128:
            return str(value)  # a row's number is a common key
        raise InvalidInput(f"`{name}` must be a string, not {_kind(value)}")
    if len(value) > MAX_LABEL_CHARS:
        raise InvalidInput(f"`{name}` is over {MAX_LABEL_CHARS:,} characters")
    return value if value.strip() else None


def _strings(value: object, name: str) -> tuple[str, ...]:
    if value is None or value == "":
        return ()
    items = [value] if isinstance(value, str) else value
    if isinstance(items, (list, tuple, set, frozenset)) and all(
        map(isinstance, items, repeat((str, PathLike)))
    ):
        return tuple(map(str, items))
    raise InvalidInput(f"`{name}` must be a list of strings")


def _tool(value: object) -> Tool | None:
    if value is None:
        return None
    if not isinstance(value, _MAPPINGS):
        raise InvalidInput(f"`tool` must be an object with a `name`, not {_kind(value)}")
    given = {key: item for key, item in value.items() if item is not None}
    given["files"] = _strings(given.get("files"), "tool.files")
    try:
        tool = msgspec.convert(given, Tool, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidInput(f"`tool` is not valid: {error}") from error
    if tool.exit_code is not None and abs(tool.exit_code) >= 2**63:
        raise InvalidInput("`tool.exit_code` is out of range")
    return tool


def _kind(value: object) -> str:
    if value is None:
        return "null"
    return "an object" if isinstance(value, Mapping) else _KINDS.get(type(value), "this value")
