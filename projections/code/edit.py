"""A change to one file, and fingerprints of lines that survive reformatting."""

import difflib
import zlib
from collections import Counter
from typing import NamedTuple

# What formatters add, drop or swap.
_LAYOUT = b" \t\r\f\v\"'`,;()\\"
_BYTE_ORDER_MARK = "\ufeff"


class Edit(NamedTuple):
    """`old` was replaced with `new`. Both may hold unchanged lines around the change."""

    path: str
    old: str = ""
    new: str = ""
    whole: bool = False
    """`new` is all that the file now holds, and what it held before is not known."""
    moved_from: str | None = None
    restores: bool = False
    """Git put the file back as it was last committed."""

    @property
    def deletes_file(self) -> bool:
        return self.whole and not self.new

    def fingerprints(self) -> tuple[list[int], list[int]]:
        """Of the lines that it wrote, and of those that it removed."""
        new, old = fingerprints(self.new), fingerprints(self.old)
        if not old:
            return new, old
        written, removed = Counter(new), Counter(old)
        return list(written - removed), list(removed - written)

    def diff(self, context: int = 0) -> list[str]:
        """The changed lines, each after a `-` or a `+`."""
        lines = difflib.unified_diff(self.old.splitlines(), self.new.splitlines(), n=context)
        return [line for line in list(lines)[2:] if not line.startswith("@@")]


def squeezed(text: str) -> bytes:
    """The text's lines without their layout."""
    return text.lstrip(_BYTE_ORDER_MARK).encode(errors="replace").translate(None, _LAYOUT)


def fingerprint(line: str) -> int:
    """0 for a line that is only layout."""
    return zlib.crc32(squeezed(line))


def fingerprints(text: str) -> list[int]:
    return list(map(zlib.crc32, filter(None, squeezed(text).split(b"\n"))))
