"""What git knows about a folder."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from yesterlog.events.repository.ssh import real_host

_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:.*@)?([^/:]+)(?::\d*)?/(.+)", re.IGNORECASE)
_SCP_STYLE = re.compile(r"(?:[^/]*@)?([^/:@]+):(?!//)(.+)")
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_MAX_LOCAL_HOPS = 4


class Checkout(NamedTuple):
    top: Path
    """The root of this work tree."""
    main: Path
    """The root of the repository's main work tree, which its worktrees share."""


def find_checkout(folder: Path) -> Checkout | None:
    lines = output(folder, "rev-parse", "--show-toplevel", "--git-common-dir").splitlines()
    if len(lines) != 2:
        return None
    common = (folder / lines[1]).resolve()
    return Checkout(Path(lines[0]), common.parent if common.name == ".git" else common)


def current_branch(folder: Path) -> str | None:
    return output(folder, "symbolic-ref", "--quiet", "--short", "HEAD") or None


def root_commit(folder: Path) -> str | None:
    return output(folder, "rev-list", "--first-parent", "--max-parents=0", "HEAD") or None


def remote_key(folder: Path, hops: int = _MAX_LOCAL_HOPS) -> str | None:
    """The normalised remote: `origin`, else the first by name. A local one is followed."""
    remotes: dict[str, str] = {}
    for line in output(folder, "remote", "-v").splitlines():
        name, _, url = line.partition("\t")
        remotes.setdefault(name, url.rpartition(" (")[0])
    if not remotes:
        return None
    url = remotes.get("origin") or remotes[min(remotes)]
    if key := normalise_remote(url):
        return key
    return remote_key(folder / url.removeprefix("file://"), hops - 1) if hops else None


def normalise_remote(url: str) -> str | None:
    """`host/owner/name`, without scheme, credentials or port; None for a local path."""
    match = _URL.fullmatch(url.strip()) or _SCP_STYLE.fullmatch(url.strip())
    if not match:
        return None
    host = match[1].lower()
    if match.re is _SCP_STYLE or "ssh" in url.partition("://")[0]:
        host = real_host(host)
    path = re.split(r"[?#]", match[2])[0].strip("/").removesuffix(".git").lower()
    return f"{_SSH_HOSTS.get(host, host)}/{path}"


def commit_id(folder: Path, revision: str) -> str | None:
    """The commit that a revision names. Unlike the revision, it cannot be taken for an option."""
    verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
    return output(folder, *verify, f"{revision}^{{commit}}") or None


def output(folder: Path, *arguments: str) -> str:
    """What the command prints, or nothing if it fails or git is not installed."""
    return os.fsdecode(run(folder, *arguments) or b"").rstrip("\n")


def run(folder: Path, *arguments: str, stdin: bytes = b"", ok: int = 0) -> bytes | None:
    """What the command prints, or None if it fails. `ok` is a second status that is no failure.

    Give paths after `--`, and revisions as ids or as whole names (`refs/heads/…`).
    """
    import subprocess

    # Inside a git hook these would point every folder at the hook's repository.
    located = {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"}
    inherited = {name: value for name, value in os.environ.items() if name not in located}
    try:
        result = subprocess.run(
            ["git", "-C", folder, *arguments],
            capture_output=True,
            input=stdin,
            # A read must neither lock the user's index nor fetch what a partial clone lacks.
            env=inherited | {"GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": ""},
            timeout=60,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return result.stdout if result.returncode in (0, ok) else None
