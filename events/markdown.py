"""Markdown with YAML front matter, from anyone. Importing and sharing both read it here."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, ClassVar, NamedTuple

import yaml

from yesterlog.events.errors import InvalidInput
from yesterlog.events.text_files import decode_text
from yesterlog.events.timestamps import parse_timestamp

MAX_FILE_BYTES = 2**20
_MAX_YAML_CHARS = 2**18
_MAX_DEPTH = 20
_MAX_ALIASES = 8
_MAX_BLOCKS = 4

_OPENING = re.compile(r"\s*^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_FIRST_KEY = re.compile(r"""(?:[ \t]*(?:#.*)?\n)*[ \t]*(?:["']?[\w.-]*["']?[ \t]*:|[{?]|---)""")
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: .*)?$", re.MULTILINE)
# To YAML, a glob that starts with * is an alias.
_PROSE_FIELD = re.compile(
    r"^((?:name|title|description):|(?:globs|paths):(?![ \t]*\[[\"'])|[ \t]*-(?=[ \t]+[*{]))"
    r"[ \t]+(?![|>]-?$)(.+)$",
    re.MULTILINE,
)


class _Loader(yaml.SafeLoader):
    """Plain values stay text: `no` is not a boolean, nor `1.10` a number."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


class MarkdownFile(NamedTuple):
    fields: Mapping[str, Any]
    """The front matter, with its keys in lower case."""
    text: str

    def string(self, *names: str) -> str | None:
        """The first of these fields that has a value."""
        for name in names:
            value = self.fields.get(name, "")
            if not isinstance(value, str):
                raise InvalidInput(f"`{name}` must be a single value")
            if value.strip() not in ("", "~", "null"):
                return value.strip()
        return None

    def strings(self, name: str) -> tuple[str, ...]:
        """A list, or values with commas between them."""
        values = self.fields.get(name)
        if not isinstance(values, list):
            values = (self.string(name) or "").split(",")
        if not all(isinstance(value, str) for value in values):
            raise InvalidInput(f"`{name}` must be a list of plain values")
        return tuple(value.strip() for value in values if value.strip())

    def privacy_tags(self) -> tuple[str, ...]:
        return (*self.strings("privacy"), *self.strings("privacy_tags"))

    def time(self, *names: str) -> datetime | None:
        written = self.string(*names)
        return None if written is None else parse_timestamp(written)


def decode(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise InvalidInput(f"it is over {MAX_FILE_BYTES:,} bytes")
    text = decode_text(data)
    if "\0" in text:
        raise InvalidInput("not UTF-8 or UTF-16 text (it holds a zero byte)")
    return text.lstrip("\ufeff").rstrip("\x1a")


def parse(text: str, *, lenient: bool = False) -> MarkdownFile:
    """`lenient` takes a title or a description as it stands, though YAML would want quotes."""
    refuse_conflict(text)
    document = split(text, lenient=lenient)
    # A tool that does not expect front matter puts a block of its own before it.
    for _ in range(_MAX_BLOCKS):
        inner = split(document.text, lenient=lenient) if document.fields else document
        if not inner.fields:
            break
        document = MarkdownFile({**document.fields, **inner.fields}, inner.text)
    return document


def split(text: str, *, lenient: bool = False) -> MarkdownFile:
    """The first block of front matter, and all that follows it, whatever that holds."""
    opening = _OPENING.match(text)
    # Without a key after it, the line is a horizontal rule.
    if not opening or not _FIRST_KEY.match(text, opening.end()):
        return MarkdownFile({}, text.strip())
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise InvalidInput("its front matter has no closing --- line")
    block = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    try:
        fields = load_fields(block)
    except InvalidInput:
        if not lenient:
            raise
        fields = load_fields(_PROSE_FIELD.sub(_quoted, block))
    return MarkdownFile(fields, text[closing.end() :].strip())


def refuse_conflict(text: str) -> None:
    if marker := _CONFLICT.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise InvalidInput(f"line {line} is a merge conflict marker; resolve the conflict")


def load_fields(block: str) -> dict[str, Any]:
    if len(block) > _MAX_YAML_CHARS:
        raise InvalidInput(f"its YAML is over {_MAX_YAML_CHARS:,} characters")
    try:
        block = block.expandtabs(2)
        _check_bounds(block)
        loader = _Loader(block)
        node = loader.get_single_node()
        if node is None:
            return {}
        if not isinstance(node, yaml.MappingNode):
            raise InvalidInput("its YAML is not a list of `key: value` lines")
        pairs = loader.construct_pairs(node, deep=True)
    except InvalidInput:
        raise
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InvalidInput(f"its YAML is broken{line}: {error.problem}") from error
    # PyYAML lets these through for a value that does not fit its tag, as in `!!int x`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError, OverflowError) as e:
        raise InvalidInput(f"its YAML is broken ({type(e).__name__})") from e
    return _by_key(pairs)


def dump_fields(fields: Mapping[str, object]) -> str:
    """Empty fields are left out."""
    given = {name: value for name, value in fields.items() if value}
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=2**20)


def render(fields: Mapping[str, object], text: str) -> str:
    return f"---\n{dump_fields(fields)}---\n\n{text}\n"


def _check_bounds(block: str) -> None:
    """On the parser's events, before anything is built."""
    depth = aliases = 0
    for event in yaml.parse(block, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > _MAX_DEPTH:
            raise InvalidInput(f"its YAML is nested more than {_MAX_DEPTH} levels deep")
        if aliases > _MAX_ALIASES:
            raise InvalidInput(f"its YAML has more than {_MAX_ALIASES} aliases")


def _by_key(pairs: list[tuple[object, object]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if isinstance(key, str) and fields.setdefault(key.strip().lower(), value) != value:
            raise InvalidInput(f"its YAML gives `{key[:40]}` twice")
    return fields


def _quoted(line: re.Match[str]) -> str:
    value = line[2].strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value = value[1:-1]
    return "{} '{}'".format(line[1], value.replace("'", "''"))
