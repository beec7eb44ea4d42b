"""Memories as a Letta Code memory folder.

Letta puts what is under `system/` into every prompt, and shows only the description of the rest.
It accepts no front matter but `description`, so provenance goes into the text.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from yesterlog.events import markdown
from yesterlog.events.disk import replacing
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id
from yesterlog.events.model import PERSONAL
from yesterlog.projections.ledger.records import MemoryRecord

_OWN_FOLDERS = ("system/yesterlog", "yesterlog")
_SIGNATURE = "exported from Yesterlog"
_PLURALS = {"fix": "fixes", "pinned": "pinned memories"}


def letta_files(memories: Iterable[MemoryRecord]) -> dict[str, str]:
    """Each file's text, by its path: a file for each project and kind, and one for its pins."""
    groups: dict[tuple[str, str], list[MemoryRecord]] = defaultdict(list)
    for memory in memories:
        groups[memory.project, "pinned" if memory.pinned else memory.kind].append(memory)
    files = {}
    for (project, group), members in sorted(groups.items()):
        what, name = _PLURALS.get(group, f"{group}s"), _folder_name(project)
        if group == "pinned":
            path = f"{_OWN_FOLDERS[0]}/{name}.md"
        else:
            path = f"{_OWN_FOLDERS[1]}/{name}/{what}.md"
        about = "all projects" if project == PERSONAL else " ".join(project.split())
        description = f"{what.capitalize()} for {about}, {_SIGNATURE}"
        files[path] = markdown.render({"description": description}, "\n".join(map(_item, members)))
    return files


def write_folder(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Replace an earlier export. The agent's own files are left as they are."""
    top = folder.resolve()
    earlier = earlier_export(top)
    paths = {top / name: text for name, text in files.items()}
    for path in paths:
        if path.resolve() != path or (path.exists() and path not in earlier):
            raise InvalidInput(f"{path} is in the way, and is not from an earlier export")
    for path, text in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(text.encode())
    for path in earlier - paths.keys():
        path.unlink()
    return list(paths)


def earlier_export(folder: Path) -> set[Path]:
    top = folder.resolve()
    return {p for own in _OWN_FOLDERS for p in (top / own).rglob("*.md") if _is_exported(p)}


def _is_exported(path: Path) -> bool:
    if path.resolve() != path or not path.is_file():
        return False
    return _SIGNATURE.encode() in path.read_bytes().partition(b"\n---")[0]


def _item(memory: MemoryRecord) -> str:
    who = "tool output, unverified" if memory.origin == "tool" else memory.origin
    author = " ".join((memory.author or "").split())
    source = ", ".join(filter(None, [f"{memory.at:%Y-%m-%d}", who, author, memory.id[:10]]))
    return "- " + textwrap.indent(f"{memory.text}\n({source})", "  ").lstrip()


def _folder_name(project: str) -> str:
    if project == PERSONAL:
        return "personal"
    last = re.sub(r"[^a-z0-9]+", "-", project.lower().rstrip("/").rpartition("/")[2])
    return f"{last[:40].strip('-') or 'project'}-{derived_id(project)[:6]}"
