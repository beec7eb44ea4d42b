"""What the rules files that a client loads hold today, through links and `@` imports."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from yesterlog.events.errors import InvalidInput
from yesterlog.events.repository.head import work_tree

_IMPORT = re.compile(r"`[^`]*`|(?<!\S)@((?:[\w.~/-]+)\.md)\b")
_MARK = re.compile(r"<!-- ([0-9a-f]{8}) -->")
_CONTEXT = re.compile(r"\A\(.*\)\n| \((?:[^()\n]|\([^()\n]*\))*\)\Z")
_MOST_FILES = 100


class LoadedRules(NamedTuple):
    wordings: frozenset[str] = frozenset()
    marks: frozenset[str] = frozenset()
    """The ends of the ids of the lessons that `promote` wrote."""
    imports: tuple[str, ...] = ()

    def says(self, text: str) -> bool:
        """An imported rule's text ends with its headings."""
        return not self.wordings.isdisjoint(map(_words, (text, _CONTEXT.sub("", text))))

    def was_promoted(self, id: str) -> bool:
        return id[-8:] in self.marks


class Loads(NamedTuple):
    """The rules files that a client reads by itself."""

    globs: tuple[str, ...] = ()
    folder: Path | None = None
    """Where it runs, if that is known."""

    def read(self) -> LoadedRules:
        if self.folder is None:
            return LoadedRules()
        top = work_tree(self.folder) or self.folder
        # The clients that read AGENTS.md by that name know no imports.
        paths = [
            (path, not path.name.startswith("AGENTS"))
            for glob in self.globs
            for path in _matching(top, glob)
        ]
        seen: dict[str, LoadedRules] = {}
        while paths and len(seen) < _MOST_FILES:
            name, may_import = paths.pop()
            path = os.path.realpath(name)
            with suppress(OSError, InvalidInput):
                if path not in seen and os.path.isfile(path):
                    stat = os.stat(path)
                    seen[path] = rules = _read(path, stat.st_mtime_ns, stat.st_size)
                    named = map(os.path.expanduser, rules.imports if may_import else ())
                    paths += ((Path(path).parent / each, True) for each in named)
        return LoadedRules(
            frozenset().union(*(rules.wordings for rules in seen.values())),
            frozenset().union(*(rules.marks for rules in seen.values())),
        )


def _matching(top: Path, glob: str) -> Iterator[Path]:
    """A folder of rules is read at any depth."""
    return top.glob(f"{glob[:-1]}**/*.md*" if glob.endswith("/*") else glob)


@lru_cache(maxsize=512)
def _read(path: str, *version: int) -> LoadedRules:
    from yesterlog.events import markdown
    from yesterlog.events.sources.markdown.rules import split_rules, tidied

    with open(path, "rb") as file:
        text = markdown.decode(file.read(markdown.MAX_FILE_BYTES + 1))
    rules = split_rules(tidied(markdown.parse(text, lenient=True).text))
    return LoadedRules(
        frozenset(_words(rule.text) for rule in rules) - {""},
        frozenset(_MARK.findall(text)),
        tuple(filter(None, _IMPORT.findall(text))),
    )


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
