"""What hooks need to know of a folder, kept so that a tool call never waits for git."""

from functools import lru_cache
from pathlib import Path

from yesterlog.api.clients.common.hooks import Hook
from yesterlog.api.memory import Memory
from yesterlog.events.repository.head import branch_in
from yesterlog.events.repository.layout import Layout

_MOST_FOLDERS = 256


class Places:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._projects: dict[str, str] = {}
        self._layout = lru_cache(_MOST_FOLDERS)(lambda folder, project: Layout(folder))

    def project(self, hook: Hook) -> str:
        """Asked anew at every hook but a tool call's, as a folder may get a remote."""
        project = self._projects.get(hook.folder) if hook.is_about_a_call else None
        if project is None:
            if len(self._projects) >= _MOST_FOLDERS:
                self._projects.clear()
            project = self._projects[hook.folder] = self._memory.project_key(Path(hook.folder))
        return project

    def layout(self, hook: Hook) -> Layout:
        return self._layout(hook.folder, self.project(hook))

    def branch(self, hook: Hook) -> str | None:
        """A subagent may work in a worktree of its own."""
        return branch_in(Path((hook.parent_session and hook.path("cwd")) or hook.folder))
