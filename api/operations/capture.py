"""Live capture: whether a project wants it, and recording where there is no transcript."""

import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from yesterlog.api.home import guarded
from yesterlog.api.operations.sessions import Episodes
from yesterlog.events.limits import MAX_LABEL_CHARS
from yesterlog.events.repository import git
from yesterlog.events.repository.projects import ProjectRef

if TYPE_CHECKING:
    from yesterlog.api.hook.payloads import Hook

_SECONDS_TO_TRUST_GIT = 30


class Capturing(Episodes):
    @guarded
    def project_key(self, project: ProjectRef = None) -> str:
        """The name under which the project is recorded. Passing it on saves asking git again."""
        if isinstance(project, str):
            return self._projects.claim(project)
        return self._project_and_branch(project or Path.cwd())[0]

    @guarded
    def switch(self, on: bool, *, project: ProjectRef = None) -> str:
        """Switch hooks on or off for a project, and return its key. Nothing is deleted."""
        key = self._projects.claim(project)
        with self._log.transaction():
            for name in self._projects.linked({key}):
                self._log.set_state(f"switch:{name}", b"on" if on else b"off")
        return key

    @guarded
    def is_on(self, project: ProjectRef = None) -> bool:
        """Whether hooks capture and deliver in the project."""
        keys = self._projects.linked({self.project_key(project)})
        return all(self._log.state(f"switch:{key}") != b"off" for key in keys)

    @guarded
    def capture(self, hook: "Hook") -> None:
        """Record what a hook's payload says, unless its project is off."""
        from yesterlog.api.hook.payload_steps import drafts_of

        project, branch = self._project_and_branch(Path(hook.folder))
        if not self.is_on(project):
            return
        if drafts := drafts_of(hook, project, branch):
            with self._log.transaction():
                self._recorder.append(drafts)
                # Tells an import that the session is here already, under other ids.
                self._log.set_state(f"captured:{hook.session[:MAX_LABEL_CHARS]}", b"1")
        if hook.event == "SessionEnd":
            self.end_session(hook.session, project=project, reason=hook.text("reason"))

    def _project_and_branch(self, folder: Path) -> tuple[str, str | None]:
        """Its project and branch. Git takes longer than all the rest of a hook, hence the cache."""
        return self._ask_git(folder, int(time.monotonic() / _SECONDS_TO_TRUST_GIT), _marks(folder))

    @functools.cached_property
    def _ask_git(self) -> Callable[[Path, int, object], tuple[str, str | None]]:
        @functools.lru_cache(maxsize=256)
        def ask(folder: Path, period: int, marks: object) -> tuple[str, str | None]:
            return self._projects.claim(folder), git.current_branch(folder)

        return ask


def _marks(folder: Path) -> tuple[object, ...]:
    """Changes with `git init`, a new remote or another branch, except in a linked worktree."""
    for parent in (folder, *folder.parents):
        try:
            return parent, *((parent / ".git" / n).stat().st_mtime_ns for n in ("HEAD", "config"))
        except OSError:
            continue
    return ()
