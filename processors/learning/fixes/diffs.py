"""Of all the edits between a failure and a pass, the few lines that bear on one error."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from textwrap import dedent
from typing import NamedTuple

from yesterlog.projections.code.edit import Edit, squeezed
from yesterlog.projections.commands.errors import Error

_MOST_LINES = 10
_MOST_CHARS = 500
_LONGEST_EDIT = 200
_NAME = re.compile(r"""[`'"]([\w.$@/-]{2,})[`'"]""")
_SUPPRESSES = re.compile(
    r"(?:biome|ts|pyright|type:) ?-?ignore|lint-disable|ts-expect-error|noqa|nolint|#!?\[allow\("
)


class Hunk(NamedTuple):
    removed: tuple[str, ...]
    added: tuple[str, ...]

    @property
    def text(self) -> str:
        lines = dedent("\n".join((*self.removed, *self.added))).split("\n")
        signs = "-" * len(self.removed) + "+" * len(self.added)
        return "\n".join(f"{sign} {line}" for sign, line in zip(signs, lines, strict=True))

    @property
    def is_small(self) -> bool:
        return len(self.removed) + len(self.added) <= _MOST_LINES and len(self.text) <= _MOST_CHARS


def hunks_of(edit: Edit) -> Iterator[Hunk]:
    old, new = (tuple(filter(str.strip, text.splitlines())) for text in (edit.old, edit.new))
    if edit.whole or max(len(old), len(new)) > _LONGEST_EDIT:
        return
    matcher = SequenceMatcher(None, [*map(squeezed, old)], [*map(squeezed, new)], autojunk=False)
    for action, start, end, new_start, new_end in matcher.get_opcodes():
        if action != "equal":
            yield Hunk(old[start:end], new[new_start:new_end])
    if matcher.ratio() == 1 and old != new:  # quotes or semicolons, which some rules are about
        yield Hunk(*(tuple(x for x in a if x not in b) for a, b in ((old, new), (new, old))))


def is_same_file(one: str, other: str) -> bool:
    """Tools name a file from whichever folder they ran in."""
    short, long = sorted((path.replace("\\", "/").lstrip("./") for path in (one, other)), key=len)
    return bool(short) and f"/{long}".endswith(f"/{short}")


def curing_hunk(error: Error, others: Iterable[Error], edits: Sequence[Edit]) -> Hunk | None:
    """`edits` are those of the error's file. None unless it is plain which change it was."""
    hunks = [hunk for edit in edits for hunk in hunks_of(edit)]
    code, names = squeezed(error.code).rstrip(b"."), _NAME.findall(error.line)
    if code:
        fitting = (_around(code, edit) for edit in edits)
        found = [hunk for hunk in fitting if hunk]
    else:
        found = [hunk for hunk in hunks if any(_names(hunk, name) for name in names)]
    rivals = (e for e in others if e.kind != error.kind and is_same_file(e.path, error.path))
    if not found and len(hunks) == 1 and not any(rivals):
        found = hunks
    elif not found and not code and not names and not any(rivals):
        # Each place was mended by an edit of its own.
        places = sum(e.kind == error.kind and e.path == error.path for e in others)
        found = hunks if len(hunks) <= places else []
    usable = (h for h in found if h.is_small and not _SUPPRESSES.search("\n".join(h.added)))
    return next(usable, None)


def _around(code: bytes, edit: Edit) -> Hunk | None:
    """The change to this line. A guard or a variable that it needs may have come just before."""
    hunks = list(hunks_of(edit))
    hunk = next((h for h in hunks if any(code in squeezed(line) for line in h.removed)), None)
    if hunk is None:
        return hunks[0] if len(hunks) == 1 and code in squeezed(edit.old) else None
    whole = Hunk(*(sum(side, ()) for side in zip(*hunks, strict=True)))
    if whole.is_small:
        return whole
    if not hunk.is_small and len(hunk.removed) == len(hunk.added):
        pairs = zip(hunk.removed, hunk.added, strict=True)
        return next(Hunk((old,), (new,)) for old, new in pairs if code in squeezed(old))
    return hunk


def _names(hunk: Hunk, name: str) -> bool:
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    return any(map(word.search, (*hunk.removed, *hunk.added)))
