"""Takes this machine's paths out of a text that is about to be shared."""

import os
import re
from collections.abc import Iterable

# Not inside a URL or a longer path, but after an option such as -I.
_START = r"(?:file://|(?<![\w.~/…}*-])|(?<=\s-[A-Za-z]))"
_NAME = r"""[^\s/\\"'`<>|:;,()\[\]]+"""
_END = r"(?![\w-]|\.\w)"
_USERS = rf"(?:/var|/mnt/[a-z])?/(?:home|Users)/{_NAME}(?<!\.)|/root{_END}"
_WINDOWS_USERS = rf"[A-Za-z]:[\\/]+Users[\\/]+(?:{_NAME} {_NAME}(?=\\)|{_NAME})"
_ABSOLUTE = re.compile(rf"{_START}((?:[A-Za-z]:(?:\\+|/)|/){_NAME}(?:(?:/|\\+){_NAME})+)")
_LOCAL_ROOTS = re.compile(
    r"[A-Za-z]:|/(?:tmp/.+|var/tmp|var/folders|private/(?:var|tmp)|mnt|Volumes|workspaces?)/"
)
_SAME_EVERYWHERE = frozenset(
    {"bin", "boot", "dev", "etc", "lib", "lib64", "proc", "run", "sbin", "sys", "tmp", "usr", "var"}
)


class PathCleaner:
    """Paths in the repository become relative, a home `~`, and other local paths `…/name`."""

    def __init__(self, checkouts: Iterable[str]) -> None:
        self._inside = re.compile(rf"{_START}(?:{_any_of(checkouts)})(?:([/\\])(?=[\w.*])|{_END})")
        own = _any_of([os.path.expanduser("~")])
        self._homes = re.compile(rf"{_START}(?:(?:{own}){_END}|{_USERS}|{_WINDOWS_USERS})")

    def __call__(self, text: str) -> str:
        text = self._inside.sub(_relative, text)
        return _ABSOLUTE.sub(_shortened, self._homes.sub("~", text))


def _any_of(folders: Iterable[str]) -> str:
    names = sorted({name.rstrip("/\\") for name in folders} - {""}, key=len, reverse=True)
    return "|".join(map(re.escape, names)) or "(?!)"


def _relative(match: re.Match[str]) -> str:
    return "" if match[1] else "."


def _shortened(match: re.Match[str]) -> str:
    """A route such as /api/orders looks like a path, but is no folder of this machine."""
    parts = re.split(r"[/\\]+", match[1])
    is_here = parts[1] not in _SAME_EVERYWHERE and os.path.exists("/".join(parts[:3]))
    return f"…/{parts[-1]}" if is_here or _LOCAL_ROOTS.match(match[1]) else match[0]
