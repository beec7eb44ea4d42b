"""Writing chosen lessons into a repository's rules file."""

import difflib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.arguments import strings
from yesterlog.api.operations.lessons import accept
from yesterlog.api.operations.lineage import history
from yesterlog.api.operations.source_files import checkout_of
from yesterlog.events.bodies.lessons import REQUEST_TAG
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.repository import git
from yesterlog.projections.ledger.records import MemoryRecord


class Promotion(msgspec.Struct, frozen=True, kw_only=True):
    path: str
    written: tuple[str, ...]
    """The ids of the lessons that were added or reworded. The file had the others already."""
    diff: str


def promote(
    home: Home,
    ids: Iterable[str],
    *,
    folder: str | Path | None = None,
    client: str | None = None,
    dry_run: bool = False,
) -> Promotion:
    """Write lessons into the rules file of the folder's checkout, each once, all or none.

    That is the `client`'s file, or else the one that is there, by default AGENTS.md.
    A suggestion among them is accepted.
    """
    from yesterlog.api.clients.common import config_io
    from yesterlog.processors.sharing.promotion import with_lesson

    lessons = [_lesson(home, id) for id in strings("ids", ids)]
    path = _rules_file(Path(folder or Path.cwd()), client)
    before = after = config_io.read(path) or ""
    written = []
    for lesson, lineage in lessons:
        with config_io.naming(path):
            changed = with_lesson(after, lesson, lineage)
        written += [lesson.id] * (changed != after)
        after = changed
    if not dry_run:
        if written:
            config_io.check_writable(path)
            config_io.write(path, after, config_io.mode_of(path) or 0o644)
        accept(home, [lesson.id for lesson, _ in lessons if lesson.status == "suggested"])
    lines = (before.splitlines(), after.splitlines())
    diff = "\n".join(difflib.unified_diff(*lines, str(path), str(path), lineterm=""))
    return Promotion(path=str(path), written=tuple(written), diff=diff)


def promote_in_checkout(home: Home, ids: Iterable[str], *, dry_run: bool = False) -> Promotion:
    """`promote`, in the checkout that this home knows for the lessons' own project."""
    chosen = strings("ids", ids)
    projects = {_lesson(home, id)[0].project for id in chosen}
    folders = {checkout_of(home, project=project) for project in projects}
    if len(folders) != 1:
        raise InvalidInput("choose lessons of one project")
    if (folder := folders.pop()) is None:
        raise NotFound("no git checkout of this project is known; run `yesterlog promote` in one")
    return promote(home, chosen, folder=folder, dry_run=dry_run)


def _lesson(home: Home, id: str) -> tuple[MemoryRecord, list[MemoryRecord]]:
    found = history(home, id, include_private=True)
    by_id = {record.id: record for record in found.lineage}
    lesson = by_id.get(found.memory.merged_into or "", found.memory)
    if lesson.status not in ("current", "suggested"):
        advice = f"; promote {lesson.superseded_by} instead" if lesson.superseded_by else ""
        raise InvalidInput(f"the memory {lesson.id} is {lesson.status}{advice}")
    if lesson.status == "suggested" and REQUEST_TAG in lesson.tags:
        raise InvalidInput(f"{lesson.id} is an agent's request; accept or dismiss it first")
    if lesson.privacy != "open" or not lesson.project:
        raise InvalidInput(f"the memory {lesson.id} is private or personal, and is never shared")
    return lesson, found.lineage


def _rules_file(folder: Path, client: str | None) -> Path:
    from yesterlog.api.clients.registry import CLIENTS
    from yesterlog.processors.sharing.promotion import BEGIN

    if not folder.is_dir():
        raise InvalidInput(f"{folder} is not a folder")
    checkout = git.find_checkout(folder)
    top = (checkout.top if checkout else folder).resolve()
    if client is None:
        names = dict.fromkeys(["AGENTS.md", *(each.rules_file for each in CLIENTS)])
        there = [top / name for name in names if (top / name).is_file()]
        ours = [path for path in there if BEGIN.encode() in path.read_bytes()]
        path = [*ours, *there, top / "AGENTS.md"][0]
    elif named := [each for each in CLIENTS if client.lower() in (each.name, *each.aliases)]:
        path = top / named[0].rules_file
    else:
        raise InvalidInput(f"{client[:40]!r} is not one of {', '.join(c.name for c in CLIENTS)}")
    if not path.resolve().is_relative_to(top):
        raise InvalidInput(f"{path} is a link that leads out of the repository")
    return path
