"""Clients' folders of rules, such as `.claude/rules`, and the files that a rule is limited to."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from yesterlog.events.repository import git

if TYPE_CHECKING:
    from yesterlog.events.markdown import MarkdownFile

RULES_FILES = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".claude/CLAUDE.md")
_CLIENT_FOLDERS = (".claude", ".cursor")
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_MOST_GLOBS = 100


def holding(path: Path) -> Path | None:
    """The client's folder among whose rules the file lies, at any depth."""
    folders = (folder.parent for folder in path.parents if folder.name == "rules")
    return next((folder for folder in folders if folder.name in _CLIENT_FOLDERS), None)


def globs(document: "MarkdownFile", path: Path) -> tuple[str, ...]:
    """From `paths` (Claude Code) or `globs` (Cursor), relative to the repository."""
    name = "paths" if "paths" in document.fields else "globs"
    if (document.string("alwaysapply") or "").lower() == "true":
        listed: tuple[str, ...] = ()
    elif isinstance(document.fields.get(name), list):
        listed = document.strings(name)
    else:
        listed = tuple(_GLOB.findall((document.string(name) or "").removeprefix("[").rstrip("]")))
    plain = (each for glob in listed for each in _expanded(glob.strip(" \"'").removeprefix("./")))
    found = tuple(islice(filter(None, plain), _MOST_GLOBS))
    client = holding(path)
    checkout = git.find_checkout(client.parent) if client else None
    if not client or not checkout or client.parent == checkout.top:
        return found
    package = client.parent.relative_to(checkout.top).as_posix()
    return tuple(f"{package}/{glob}" for glob in found or ("**",))


def _expanded(glob: str) -> Iterator[str]:
    pending = [glob]
    while pending:
        glob = pending.pop()
        if choice := _CHOICE.search(glob):
            start, end = glob[: choice.start()], glob[choice.end() :]
            pending += (f"{start}{one.strip()}{end}" for one in reversed(choice[1].split(",")))
        else:
            yield glob
