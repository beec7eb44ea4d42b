"""The folder that a hook's session belongs to. A payload's own follows the shell's `cd`."""

from collections.abc import Callable, Iterable

import msgspec

from yesterlog.api.clients.common.hooks import Hook
from yesterlog.events.bodies.sessions import SessionStarted
from yesterlog.events.model import Event

_MOST_SESSIONS = 1000


class SessionFolders:
    def __init__(self, read_events: Callable[..., Iterable[Event]]) -> None:
        self._read_events = read_events
        self._folders: dict[str, str] = {}

    def placed(self, hook: Hook) -> Hook:
        """The hook in its session's folder; with several roots, the one that was last worked in."""
        known = self._folders.get(hook.session)
        if roots := hook.protocol.roots(hook.payload):
            keeps = known in roots and not hook.protocol.root_in_use(hook.payload)
            folder = known if known and keeps else hook.folder
        elif hook.event == "SessionStart" and hook.text("source") != "compact":
            folder = hook.folder
        else:
            folder = known or self._recorded(hook.session) or hook.folder
        if len(self._folders) >= _MOST_SESSIONS:
            self._folders.clear()
        self._folders[hook.session] = folder
        return msgspec.structs.replace(hook, folder=folder)

    def _recorded(self, session: str) -> str | None:
        starts = self._read_events(session=session, types=[SessionStarted.TYPE])
        return next((start.read(SessionStarted).cwd for start in starts if start.body), None)
