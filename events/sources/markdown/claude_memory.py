"""Claude Code's memory folder, `projects/<slug>/memory`, and the project that it is about."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

INDEX = "MEMORY.md"
_CWD = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.)*")')
_HEAD_BYTES = 2**18


def holds(path: Path) -> bool:
    folder = path.parent
    if path.stem.lower() == "readme" or folder.name != "memory":
        return False
    return has_slug(folder) or INDEX in os.listdir(folder)


def has_slug(memory: Path) -> bool:
    """The slug is an absolute path, with a dash for each character that is no letter or digit."""
    return bool(re.match(r"-|[A-Za-z]--", memory.parent.name))


def project_folder(memory: Path) -> str | None:
    slug = memory.parent.name
    named = (folder for folder in _transcripts_folders(memory.parent) if _slug(folder) == slug)
    return next(named, None) or next(_folders_on_disk("/", slug), None)


def _transcripts_folders(folder: Path) -> Iterator[str]:
    for path in filter(Path.is_file, sorted(folder.glob("*.jsonl"))):
        with suppress(OSError, ValueError), path.open("rb") as file:
            if found := _CWD.search(file.read(_HEAD_BYTES)):
                yield msgspec.json.decode(found[1], type=str)


def _folders_on_disk(parent: str, slug: str) -> Iterator[str]:
    with suppress(OSError):
        for name in sorted(os.listdir(parent)):
            path = os.path.join(parent, name)
            if _slug(path) == slug and os.path.isdir(path):
                yield path
            elif slug.startswith(f"{_slug(path)}-"):
                yield from _folders_on_disk(path, slug)


def _slug(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", path)
