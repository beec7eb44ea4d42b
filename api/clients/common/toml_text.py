"""Adds, replaces and deletes one table of a TOML text; the rest of the text stays as it is.

tomlkit counts the comments above a table as part of the one before, and deletes them with it. So
lines are edited where that gives the intended data, and tomlkit does it where it does not.
"""

import copy
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tomlkit

from yesterlog.api.clients.common.json_text import Place


class TomlText:
    """Raises ValueError for a text that does not parse, or a place of the wrong type."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self.text, self.data = text, tomllib.loads(text)

    def comments(self) -> list[str]:
        return re.findall(r"^\s*(#.*)", self.text, re.MULTILINE)

    def put(self, place: Place, value: dict[str, Any]) -> None:
        intended = copy.deepcopy(self.data)
        _parent(intended, place)[place[-1]] = value
        lines = [f"{key} = {_inline(item).as_string()}" for key, item in value.items()]
        table = self._newline.join([f"[{_dotted(place)}]", *lines, ""])
        before, *rest = self._around(place)
        gap = self._newline if before and not rest else ""
        if not self._accept(before + gap + table + "".join(rest), intended):
            document = tomlkit.parse(self.text)
            _parent(document, place)[place[-1]] = _inline(value)
            self._require(document.as_string(), intended)

    def delete(self, place: Place) -> None:
        intended = copy.deepcopy(self.data)
        del _parent(intended, place)[place[-1]]
        before, *rest = self._around(place)
        after = "".join(rest)
        if not after or before.endswith(2 * self._newline) or after.startswith(self._newline):
            before = before.removesuffix(self._newline)
        if not self._accept(before + after, intended):
            document = tomlkit.parse(self.text)
            del _parent(document, place)[place[-1]]
            self._require(document.as_string(), intended)

    def _around(self, place: Place) -> list[str]:
        """The text before, between and after the table and its subtables."""
        name = r"\s*\.\s*".join(f"[\"']?{re.escape(str(key))}[\"']?" for key in place)
        pieces, inside = [""], False
        held = ""  # comments and blank lines, which are the table's only if more of it follows
        for line in _lines(self.text):
            if re.match(rf"\s*\[\s*{name}\s*[.\]]", line):
                pieces += [] if inside else [""]
                inside, held = True, ""
            elif not inside or line.lstrip().startswith("["):
                pieces[-1] += held + line
                inside, held = False, ""
            else:
                held = held + line if line.strip()[:1] in "#" else ""
        pieces[-1] += held
        return pieces

    def _accept(self, text: str, intended: dict[str, Any]) -> bool:
        with suppress(tomllib.TOMLDecodeError):
            if _plain(data := tomllib.loads(text)) == _plain(intended):
                self.text, self.data = text, data
                return True
        return False

    def _require(self, text: str, intended: dict[str, Any]) -> None:
        if not self._accept(text, intended):
            raise ValueError("its layout cannot be edited safely")


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _plain(value: Any) -> Any:
    """For comparing: NaN differs from itself, and a table that only held ours goes with it."""
    if not isinstance(value, dict):
        return repr(value)
    return {key: plain for key, item in value.items() if (plain := _plain(item)) != {}}


def _parent(table: Any, place: Place) -> Any:
    for key in place[:-1]:
        table = table.setdefault(key, {})
        if not isinstance(table, dict):
            raise ValueError(f"`{key}` is not a table")
    return table


def _dotted(place: Place) -> str:
    return ".".join(map(str, place))


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table
