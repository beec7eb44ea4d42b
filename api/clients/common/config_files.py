"""The two kinds of file that `setup` touches, as pure functions from one text to the next.

A text of None stands for a file that does not exist.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from yesterlog.api.clients.common.json_text import END, JsonText, Place

if TYPE_CHECKING:
    from yesterlog.api.clients.common.toml_text import TomlText

Data = dict[str, Any]


class UndoNote(msgspec.Struct, omit_defaults=True):
    """What undoing needs and the file cannot tell. It holds none of the user's settings."""

    created: bool = False
    blank: str | None = None
    """The text of a file that was there, but set nothing."""
    empty: dict[str, str] = {}
    """The containers that were there, but empty: their text, by their place."""
    mode: int | None = None
    """The permissions before a token made the file private."""
    digest: str | None = None
    """Of a whole file, as we wrote it."""


@dataclass(frozen=True)
class SharedFile:
    """A client's settings, of which some entries are ours."""

    path: Path
    find: Callable[[Data], list[Place]]
    """The places of our entries, in the file's order."""
    wanted: dict[Place, Any]
    base: Data = field(default_factory=dict)
    """What a new file starts with."""

    def with_ours(
        self, text: str | None, note: UndoNote | None
    ) -> tuple[str | None, UndoNote | None]:
        if not self.wanted:
            return self.without_ours(text, note), None
        document = parse(self.path, text)
        if not self.find(document.data):
            note = self._note(text, document)
        if not document.data:
            for key, value in self.base.items():
                document.put((key,), value)
        while spare := self._spare(document.data):
            _delete(document, spare[-1], note or UndoNote())
        # In place, since Codex ties its trust in a hook to the hook's position.
        places = {_slot(place): place for place in self.find(document.data)}
        for slot, value in self.wanted.items():
            place = places.get(slot, slot)
            if len(place) > len(slot):
                value = value["hooks"][0]  # the user has put handlers of their own in our group
            if slot not in places or value_at(document.data, place) != value:
                document.put(place, value)
        return document.text, note

    def without_ours(self, text: str | None, note: UndoNote | None) -> str | None:
        if "yesterlog" not in (text or ""):
            return text  # even if it does not parse
        document, note = parse(self.path, text), note or UndoNote()
        if not self.find(document.data):
            return text
        while places := self.find(document.data):
            _delete(document, places[-1], note)
        was_blank = note.created or note.blank is not None
        is_blank = document.data in ({}, self.base)
        if (
            was_blank
            and is_blank
            and document.comments() == parse(self.path, note.blank).comments()
        ):
            return note.blank
        return document.text

    def entries(self, text: str | None) -> dict[Place, Any]:
        """Ours, by the place where they are wanted."""
        data = parse(self.path, text).data
        return {_slot(place): value_at(data, place) for place in self.find(data)}

    def _spare(self, data: Data) -> list[Place]:
        places = self.find(data)
        slots = [_slot(place) for place in places]
        return [
            place
            for index, (place, slot) in enumerate(zip(places, slots, strict=True))
            if slot not in self.wanted or slot in slots[:index]
        ]

    def _note(self, text: str | None, document: "JsonText | TomlText") -> UndoNote:
        note = UndoNote(created=text is None, blank=None if document.data else text)
        if isinstance(document, JsonText):
            for place in [slot[:n] for slot in self.wanted for n in range(1, len(slot))]:
                if value_at(document.data, place) in ({}, []):
                    note.empty[json.dumps(place)] = document.source(place)
        return note


@dataclass(frozen=True)
class OwnFile:
    """A file that is ours alone. One that the user wrote or edited is left as it is."""

    path: Path
    wanted: str | None
    mark: str | None = None
    """A first line that makes the file ours, whatever follows it."""

    def with_ours(
        self, text: str | None, note: UndoNote | None
    ) -> tuple[str | None, UndoNote | None]:
        if text is not None and not self._is_ours(text, note):
            return text, note
        return self.wanted, UndoNote(digest=_digest(self.wanted)) if self.wanted else None

    def without_ours(self, text: str | None, note: UndoNote | None) -> str | None:
        return None if text is not None and self._is_ours(text, note) else text

    def _is_ours(self, text: str, note: UndoNote | None) -> bool:
        marked = self.mark is not None and text.startswith(self.mark)
        return marked or text == self.wanted or (note is not None and note.digest == _digest(text))


ConfigFile = SharedFile | OwnFile


def parse(path: Path, text: str | None) -> "JsonText | TomlText":
    if path.suffix != ".toml":
        return JsonText(text or "")
    from yesterlog.api.clients.common.toml_text import (
        TomlText,  # slow, and the daemon never needs it
    )

    return TomlText(text or "")


def value_at(data: Any, place: Place) -> Any:
    """None if nothing is there."""
    for key in place:
        if isinstance(key, str) and isinstance(data, dict):
            data = data.get(key)
        elif isinstance(key, int) and isinstance(data, list):
            data = data[key]
        else:
            return None
    return data


def _slot(place: Place) -> Place:
    """The key, or the list, that a place belongs to."""
    lists = [depth for depth, key in enumerate(place) if isinstance(key, int)]
    return (*place[: lists[0]], END) if lists else place


def _delete(document: "JsonText | TomlText", place: Place, note: UndoNote) -> None:
    """With the containers that held nothing else, unless they were there before."""
    document.delete(place)
    if not isinstance(document, JsonText):
        return
    while (place := place[:-1]) and not document.source(place)[1:-1].strip():
        if source := note.empty.get(json.dumps(place)):
            document.put_source(place, source)
            return
        document.delete(place)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
