"""Which project a folder belongs to, and which keys name the same project."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from yesterlog.events.admission.admit import repair_unicode
from yesterlog.events.bodies.maintenance import ProjectLinked
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository import git

ProjectRef = str | Path | None
"""A project's name, used as it is; a folder; or None for the current folder."""


class _Identity(msgspec.Struct, frozen=True):
    folder: str
    key: str
    root_commit: str | None = None


class Projects:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._log = recorder.log

    def key(self, project: ProjectRef) -> str:
        """The key that new events of the project would carry. Appends nothing."""
        if isinstance(project, str):
            return self._named(project)
        return self._identify(project or Path.cwd())[0].key

    def claim(self, project: ProjectRef, remote: str | None = None) -> str:
        """The key to write under. If the folder had another one, the two are linked.

        `remote` is a transcript's own note of its remote, for a folder that is gone.
        """
        if isinstance(project, str):
            return self._named(project)
        folder = project or Path.cwd()
        identity, earlier = self._identify(folder, remote)
        names = {identity.folder, _real_path(folder)}
        if any(self._remembered(name) != identity for name in names):
            with self._log.transaction():
                self._recorder.append(self._link(identity.key, key) for key in earlier)
                for name in names:
                    self._log.set_state(f"folder:{name}", msgspec.json.encode(identity))
        return identity.key

    def scope(self, project: ProjectRef) -> frozenset[str]:
        """Every key under which the project's events may be stored. Appends nothing."""
        if isinstance(project, str):
            keys = {self._named(project)}
        else:
            folder = project or Path.cwd()
            identity, earlier = self._identify(folder)
            keys = {identity.key, _real_path(folder), *earlier}
        return self.linked(keys)

    def linked(self, keys: Iterable[str]) -> frozenset[str]:
        """These keys, and all that `project.linked` events join to them."""
        keys = set(keys)
        links = [
            {event.envelope.project, event.read(ProjectLinked).earlier}
            for event in self._log.read(types=[ProjectLinked.TYPE])
            if event.body is not None
        ]
        while joined := {key for link in links if link & keys for key in link - keys}:
            keys |= joined
        return frozenset(keys)

    def _named(self, name: str) -> str:
        if not name.strip():
            raise InvalidInput("a project's name cannot be empty")
        return self._recorder.admission.clean_text(name)

    def _identify(self, folder: Path, remote: str | None = None) -> tuple[_Identity, set[str]]:
        """The folder's identity now, and the other keys that it had before."""
        path = _real_path(folder)
        exists = os.path.isdir(folder)
        if not exists:
            if key := remote and git.normalise_remote(remote):
                return self._with_history(_Identity(path, key), path)
            if remembered := self._remembered(path):
                return remembered, set()
        # A deleted subfolder or worktree still belongs to the repository around it.
        nearest = next((p for p in (folder, *folder.parents) if os.path.isdir(p)), None)
        checkout = git.find_checkout(nearest) if nearest and (exists or folder.root) else None
        if checkout is None:
            return _Identity(path, path), set()
        main = _real_path(checkout.main)
        key = git.remote_key(checkout.top)
        before = self._remembered(main)
        if before and before.key == key and before.root_commit:
            return self._with_history(before, path)  # finding the root walks all of history
        root = git.root_commit(checkout.top)
        identity = _Identity(main, key or (f"commit:{root}" if root else main), root)
        return self._with_history(identity, path)

    def _with_history(self, identity: _Identity, path: str) -> tuple[_Identity, set[str]]:
        earlier = set()
        for before in filter(None, map(self._remembered, {identity.folder, path})):
            # Another repository may have been cloned into the same folder since.
            same_history = before.root_commit and before.root_commit == identity.root_commit
            if same_history or before.key == before.folder:
                earlier.add(before.key)
        return identity, earlier - {identity.key}

    def _remembered(self, folder: str) -> _Identity | None:
        saved = self._log.state(f"folder:{folder}")
        return None if saved is None else msgspec.json.decode(saved, type=_Identity)

    def _link(self, key: str, earlier: str) -> Draft:
        return Draft(
            id=derived_id(ProjectLinked.TYPE, key, earlier),
            body=ProjectLinked(earlier),
            project=key,
            origin="yesterlog",
            at=self._recorder.clock(),
        )


def _real_path(folder: Path) -> str:
    path = repair_unicode(str(folder))
    # A transcript from Windows names a folder that is not relative to ours.
    return path if path[1:3] in (":\\", ":/") else repair_unicode(os.path.realpath(path))
