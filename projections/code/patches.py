"""Patches as edits, one for each hunk: unified diffs, and the `*** Begin Patch` form."""

import re
from collections.abc import Iterator

from yesterlog.projections.code.edit import Edit

_ENVELOPE_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_MOVE = re.compile(r"\*\*\* Move to: (.+)")
_UNIFIED_FILE = re.compile(r"^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+).*\n(?=@@)", re.MULTILINE)
_HUNK = re.compile(r"^@@.*\n?", re.MULTILINE)
_NO_FILE = "/dev/null"


def patch_edits(patch: str) -> Iterator[Edit]:
    """Nothing, if the text is no patch."""
    patch = patch.replace("\r\n", "\n")
    if sections := _sections(_ENVELOPE_FILE, patch):
        for action, path, body in sections:
            move = _MOVE.match(body)
            yield from file_edits(action.lower(), path.strip(), body, move and move[1].strip())
        return
    for before, after, body in _sections(_UNIFIED_FILE, patch):
        action = "add" if before == _NO_FILE else "delete" if after == _NO_FILE else "update"
        path = before.removeprefix("a/") if action == "delete" else after.removeprefix("b/")
        yield from file_edits(action, path.strip(), body)


def file_edits(action: str, path: str, hunks: str, moved_to: str | None = None) -> Iterator[Edit]:
    """`action` is add, update or delete."""
    if moved_to:
        yield Edit(moved_to, moved_from=path)
    if action == "delete":
        yield Edit(path, _side(hunks, "-"), whole=True)
        return
    for hunk in _HUNK.split(hunks):
        old, new = _side(hunk, "-"), _side(hunk, "+")
        if old != new:
            yield Edit(moved_to or path, old, new, whole=action == "add")


def _sections(header: re.Pattern[str], patch: str) -> list[tuple[str, str, str]]:
    parts = header.split(patch)
    return list(zip(parts[1::3], parts[2::3], parts[3::3], strict=True))


def _side(hunk: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunk.split("\n") if line[:1] in (sign, " "))
