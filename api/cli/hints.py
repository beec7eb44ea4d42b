"""Why an answer is empty, and what to try next."""

from difflib import SequenceMatcher
from pathlib import Path

from yesterlog.api.cli.terminal import one_line, warn
from yesterlog.api.memory import Memory
from yesterlog.events.repository import git
from yesterlog.events.repository.projects import ProjectRef

_PROJECTS_SHOWN = 5


def explain_empty(
    memory: Memory, project: ProjectRef, usual: str, *, whole_home: bool = False, also: str = ""
) -> None:
    """Say `usual`, unless the cause is that the project, or the whole home, has no events.

    `also` is a flag that would widen the command to the whole home.
    """
    projects = [found.name for found in memory.projects()]
    if projects and (whole_home or memory.projects(project=project or Path.cwd())):
        warn(usual)
        return
    if not projects:
        warn("No project has any events yet. Try `yesterlog import`, or `yesterlog remember TEXT`.")
    else:
        name = str(project or Path.cwd())
        warn(f"Nothing is recorded for {name}. Try {also and also + ', or '}--project with one of:")
        list_projects(sorted(projects, key=lambda other: -_likeness(name, other)))
    if _has_shared_memories(project):
        warn("This repository holds shared memories: `yesterlog share` takes them in.")


def list_projects(names: list[str]) -> None:
    for name in names[:_PROJECTS_SHOWN]:
        warn(f"  {one_line(name, 200)}")
    if len(names) > _PROJECTS_SHOWN:
        warn(f"  and {len(names) - _PROJECTS_SHOWN:,} more; `yesterlog status` lists all")


def _likeness(name: str, other: str) -> float:
    """A project is named by its remote or its folder, and people know it by the last part."""
    return SequenceMatcher(None, name.rpartition("/")[2], other.rpartition("/")[2]).ratio()


def _has_shared_memories(project: ProjectRef) -> bool:
    from yesterlog.processors.sharing.records import FOLDER

    checkout = None if isinstance(project, str) else git.find_checkout(project or Path.cwd())
    return bool(checkout and any((checkout.top / FOLDER).glob("*.md")))
