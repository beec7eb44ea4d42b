"""Turns a clone of a published history into transcripts and a checkout."""

import argparse
import json
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evals.histories.catalog import PUBLISHED, Published
from evals.histories.history import UNPACKED
from evals.model import EvalError

_DATE_PREFIX = re.compile(r"^\d{4}-\d\d-\d\d-")
_TRANSCRIPT = re.compile(r"(.*?)\d+/full\.jsonl")


class _Snapshot(NamedTuple):
    """A session's transcript as it was at one checkpoint."""

    checkpoint: str
    session: str
    blob: str
    size: int | None
    """None if the clone lacks the file."""


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals histories")
    parser.add_argument("clones", type=Path, help="a folder with `git clone --mirror` of each")
    clones = parser.parse_args(argv).clones
    for published in PUBLISHED:
        sessions = unpack(published, _clone_of(published, clones), UNPACKED / published.name)
        print(f"{published.name}: {sessions} sessions in {UNPACKED / published.name}")


def unpack(published: Published, clone: Path, folder: Path) -> int:
    """Writes the largest transcript of each session, and returns how many."""
    snapshots = list(_snapshots(published, clone))
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "sessions").mkdir(parents=True)
    present = sorted((each for each in snapshots if each.size), key=lambda each: each.size or 0)
    largest = {each.session: each.blob for each in present}
    for session, blob in largest.items():
        (folder / "sessions" / f"{session}.jsonl").write_bytes(
            _git(clone, "cat-file", "blob", blob)
        )

    sessions_at = defaultdict(list)
    for each in snapshots:
        sessions_at[each.checkpoint].append(each.session)
    incomplete = {each.checkpoint for each in snapshots if each.size is None}
    whole = {id: sessions for id, sessions in sessions_at.items() if id not in incomplete}
    (folder / "checkpoints.json").write_text(json.dumps(whole))

    checkout = folder / "checkout"
    _git(folder, "init", "--quiet", "--initial-branch=main", "checkout")
    objects = _git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (checkout / ".git/objects/info/alternates").write_bytes(objects)
    _git(checkout, "remote", "add", "origin", f"https://github.com/{published.repository}")
    _git(checkout, "update-ref", "HEAD", published.code)
    _git(checkout, "read-tree", "HEAD")
    _git(checkout, "checkout-index", "--all", "--index", check=False)  # a clone may lack big files
    return len(largest)


def _clone_of(published: Published, clones: Path) -> Path:
    for pattern in (f"*{published.name}*", f"*{published.name}*/*"):
        for path in sorted(clones.glob(pattern)):
            if (path / "objects").is_dir() or (path / ".git").exists():
                return path.resolve()
    raise EvalError(f"{clones} holds no clone of {published.repository}")


def _snapshots(published: Published, clone: Path) -> Iterator[_Snapshot]:
    if published.checkpoints:
        trees = {published.checkpoints: ""}
    else:
        refs = _git(clone, "for-each-ref", "--format=%(refname)", "refs/entire/checkpoints")
        trees = {ref: "".join(ref.split("/")[3:]) for ref in refs.decode().split()}
    for tree, named in trees.items():
        rows = _git(clone, "ls-tree", "-r", "-l", tree, check=False).decode().splitlines()
        files = {row.partition("\t")[2]: row.split()[2:4] for row in rows}
        for path, (blob, size) in files.items():
            metadata = files.get(path.replace("full.jsonl", "metadata.json"))
            if (match := _TRANSCRIPT.fullmatch(path)) and metadata:
                session = json.loads(_git(clone, "cat-file", "blob", metadata[0]))["session_id"]
                yield _Snapshot(
                    named or match[1].replace("/", ""),
                    _DATE_PREFIX.sub("", session),
                    blob,
                    int(size) if size.isdigit() else None,
                )


def _git(folder: Path, *arguments: str, check: bool = True) -> bytes:
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
    if check and done.returncode:
        raise EvalError(f"git {arguments[0]} failed in {folder}: {done.stderr.decode().strip()}")
    return done.stdout
