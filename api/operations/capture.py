"""Live capture: whether a project wants it, and recording where there is no transcript."""

from pathlib import Path
from typing import TYPE_CHECKING

from yesterlog.api.home import Home
from yesterlog.api.operations.sessions import end_session
from yesterlog.events.limits import MAX_LABEL_CHARS
from yesterlog.events.repository.projects import ProjectRef

if TYPE_CHECKING:
    from yesterlog.api.clients.common.hooks import Hook


def project_key(home: Home, project: ProjectRef = None) -> str:
    """The name under which the project is recorded. Passing it on saves asking git again."""
    if isinstance(project, str):
        return home.projects.claim(project)
    return home.folders.project_and_branch(project or Path.cwd())[0]


def switch(home: Home, on: bool, *, project: ProjectRef = None) -> str:
    """Switch hooks on or off for a project, and return its key. Nothing is deleted."""
    key = home.projects.claim(project)
    with home.log.transaction():
        for name in home.projects.linked({key}):
            home.log.set_state(f"switch:{name}", b"on" if on else b"off")
    return key


def is_on(home: Home, project: ProjectRef = None) -> bool:
    """Whether hooks capture and deliver in the project."""
    return home.is_on(project_key(home, project))


def capture(home: Home, hook: "Hook") -> None:
    """Record what a hook's payload says, unless its project is off."""
    from yesterlog.api.hook.payload_steps import drafts_of
    from yesterlog.events.sources.transcript import Workspace

    project, branch = home.folders.project_and_branch(Path(hook.folder))
    if not is_on(home, project):
        return
    layout, user = home.folders.layout_and_user(Path(hook.folder))
    workspace = Workspace(layout, hook.protocol.author(hook) or user)
    if drafts := drafts_of(hook, project, branch, workspace):
        with home.log.transaction():
            home.recorder.append(drafts)
            # Tells an import that the session is here already, under other ids.
            home.log.set_state(f"captured:{hook.session[:MAX_LABEL_CHARS]}", b"1")
    if hook.event == "SessionEnd":
        end_session(home, hook.session, project=project, reason=hook.text("reason"))
