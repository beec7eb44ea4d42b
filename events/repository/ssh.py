"""The host that an alias in the user's SSH configuration stands for."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

_MAX_INCLUDES = 3


def real_host(host: str) -> str:
    """The file is read here because `ssh -G` costs a process and runs `Match exec` commands."""
    applies = True
    for keyword, values in _options("config", _MAX_INCLUDES):
        if keyword in ("host", "match"):
            matching = [v for v in values if fnmatchcase(host, v.lower().removeprefix("!"))]
            applies = keyword == "host" and bool(matching) and "!" not in "".join(matching)
        elif keyword == "hostname" and applies:
            target = values[0].lower().replace("%h", host)
            # A domain name that is only routed elsewhere is still the name that HTTPS uses.
            is_domain = re.search(r"\.[a-z]+$", host) and target not in host
            return host if is_domain else target
    return host


def _options(pattern: str, depth: int) -> Iterator[tuple[str, list[str]]]:
    folder = glob.escape(os.path.expanduser("~/.ssh"))
    for name in sorted(glob.glob(os.path.join(folder, os.path.expanduser(pattern)))):
        with suppress(OSError):
            for line in Path(name).read_text("utf-8-sig", "replace").splitlines():
                keyword, *values = re.findall(r'[^\s="]+', line.partition("#")[0]) or [""]
                if keyword.lower() == "include" and depth:
                    for included in values:
                        yield from _options(included, depth - 1)
                elif values:
                    yield keyword.lower(), values
