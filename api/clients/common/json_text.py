"""Edits JSON, with or without comments, in place: the rest of the text stays as it is.

Deleting what was added gives back the same text, but for the space inside an empty container.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

END = -1
"""As the last step of a place: after the list's last item."""

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_SPACE = " \t\r\n"
_GAP = re.compile(rf"(?:[{_SPACE}]+|{_COMMENT})*")
_SCALAR = re.compile(rf"{_STRING}|[-+.\w]+")


@dataclass
class _Node:
    start: int
    end: int
    value: Any
    children: list["_Child"] = field(default_factory=list)


@dataclass
class _Child:
    key: str | int
    start: int
    node: _Node
    comma: int | None
    """Where the comma after it is."""


class JsonText:
    """Raises ValueError for a text that does not parse, or a place of the wrong type."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._indent = indented[1] if indented else "  "
        if _skip(text, 0) == len(text):
            text += ("" if text[-1:] in "\n" else self._newline) + "{}" + self._newline
        self._load(text)

    @property
    def data(self) -> dict[str, Any]:
        data: dict[str, Any] = self._root.value
        return data

    def comments(self) -> list[str]:
        return list(filter(None, re.findall(f"{_STRING}|({_COMMENT})", self.text)))

    def source(self, place: Place) -> str:
        node = self._node(place)
        return self.text[node.start : node.end]

    def put(self, place: Place, value: object) -> None:
        """Replace the value or add it, with whatever containers it needs."""
        node = self._root
        for depth, key in enumerate(place):
            kind, name = (list, "a list") if isinstance(key, int) else (dict, "an object")
            if not isinstance(node.value, kind):
                raise ValueError(f"`{'.'.join(map(str, place[:depth]))}` is not {name}")
            child = _child(node, key)
            if child is None:
                for inner in reversed(place[depth + 1 :]):
                    value = [value] if isinstance(inner, int) else {inner: value}
                self._add(node, key, value)
                return
            node = child.node
        margin = self._margin(node.start) if "\n" in self.source(place) else None
        self.put_source(place, self._dump(value, margin))

    def put_source(self, place: Place, source: str) -> None:
        node = self._node(place)
        self._load(self.text[: node.start] + source + self.text[node.end :])

    def delete(self, place: Place) -> None:
        parent, text = self._node(place[:-1]), self.text
        child = _child(parent, place[-1])
        assert child is not None
        comma = child.comma
        if comma is None and len(parent.children) > 1:
            comma = parent.children[-2].comma
        if comma is not None:
            text = text[:comma] + "\0" + text[comma + 1 :]
        before, after = text[: child.start], text[child.node.end :].removeprefix("\0")
        space = before[len(before.rstrip(_SPACE)) :]
        if before.endswith(("[", "{")):
            after = after.lstrip(" ")
        elif "\n" not in space:
            before = before.removesuffix(space)
        elif (rest := after.lstrip(" \t"))[0] in "\r\n":  # else the break may have to end a comment
            before, after = before[: before.rindex("\n")].removesuffix("\r"), rest
        self._load((before + after).replace("\0", ""))

    def _add(self, parent: _Node, key: str | int, value: object) -> None:
        text, last = self.text, parent.children[-1] if parent.children else None
        at = len(text[: parent.end - 1].rstrip(_SPACE))
        line_break = re.search(r"\r?\n", text[at : parent.end])
        label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
        if last and not line_break:
            added = f" {label}{self._dump(value, None)}"
        else:
            outer = self._margin(parent.start)
            margin = max(self._margin(last.start) if last else "", outer + self._indent, key=len)
            added = f"{self._newline}{margin}{label}{self._dump(value, margin)}"
            added += "" if line_break else self._newline + outer
            at += line_break.start() if line_break else 0
        if last and last.comma is None:
            text, at = f"{text[: last.node.end]},{text[last.node.end :]}", at + 1
        elif last:
            added += ","
        self._load(text[:at] + added + text[at:])

    def _dump(self, value: object, margin: str | None) -> str:
        if margin is None:
            return json.dumps(value)
        return json.dumps(value, indent=self._indent).replace("\n", self._newline + margin)

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _node(self, place: Place) -> _Node:
        node = self._root
        for key in place:
            child = _child(node, key)
            assert child is not None
            node = child.node
        return node

    def _load(self, text: str) -> None:
        root = _parse(text, _skip(text, 0))
        if (end := _skip(text, root.end)) < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
        if not isinstance(root.value, dict):
            raise ValueError("it does not hold an object")
        self.text, self._root = text, root


def _child(parent: _Node, key: str | int) -> _Child | None:
    """Of two equal keys the last counts, as it does for the clients."""
    return next((child for child in reversed(parent.children) if child.key == key), None)


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _parse(text: str, start: int) -> _Node:
    if text.startswith(("{", "["), start):
        return _parse_container(text, start)
    scalar = _SCALAR.match(text, start)
    try:
        return _Node(
            start, scalar.end() if scalar else start, json.loads(scalar[0] if scalar else "")
        )
    except ValueError:
        raise json.JSONDecodeError("Expecting a value", text, start) from None


def _parse_container(text: str, start: int) -> _Node:
    close = "}" if text[start] == "{" else "]"
    children: list[_Child] = []
    at = _skip(text, start + 1)
    while not text.startswith(close, at):
        if children and children[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{close}'", text, at)
        node = _parse(text, at)
        key = len(children) if close == "]" else node.value
        if close == "}":
            colon = _skip(text, node.end)
            if not isinstance(key, str) or not text.startswith(":", colon):
                raise json.JSONDecodeError("Expecting a key and ':'", text, at)
            node = _parse(text, _skip(text, colon + 1))
        after = _skip(text, node.end)
        comma = after if text.startswith(",", after) else None
        children.append(_Child(key, at, node, comma))
        at = after if comma is None else _skip(text, comma + 1)
    values = {child.key: child.node.value for child in children}
    return _Node(start, at + 1, values if close == "}" else list(values.values()), children)
