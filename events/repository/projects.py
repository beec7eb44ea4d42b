"""Which project a folder belongs to, and which keys name the same project."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from yesterlog.events.admission.admit import repair_unicode
from yesterlog.events.bodies.maintenance import ProjectLinked, ProjectUnlinked
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id, random_id
from yesterlog.events.model import Draft
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository import git, kinship
from yesterlog.events.repository.links import Links, ProjectLink

ProjectRef = str | Path | None
"""A project's name, used as it is; a folder; or None for the current folder."""


class _Identity(msgspec.Struct, frozen=True):
    folder: str
    key: str
    root_commit: str | None = None
    birth: int | None = None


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
        """The key to write under. If the same checkout had another one, the two are linked.

        `remote` is a transcript's own note of its remote, for a folder that is gone.
        """
        if isinstance(project, str):
            return self._named(project)
        folder = project or Path.cwd()
        identity, earlier = self._identify(folder, remote)
        names = {identity.folder, _real_path(folder)}
        if any(self._remembered(name) != identity for name in names):
            with self._log.transaction():
                for key in earlier:
                    self._inherit(identity, key)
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
            links = Links(self._log)
            earlier.add(_real_path(folder))
            inherited = (key for key in earlier if self._may_inherit(links, identity, key))
            return links.family({identity.key, *inherited})
        return self.linked(keys)

    def linked(self, keys: Iterable[str]) -> frozenset[str]:
        """These keys, and all that links join to them."""
        return Links(self._log).family(keys)

    def link(self, key: str, earlier: str) -> None:
        """At the user's wish, which no earlier unlink stands in the way of."""
        if earlier not in self.linked({key}):
            body, now = ProjectLinked(earlier), self._recorder.clock()
            draft = Draft(id=random_id(), body=body, project=key, origin="user", at=now)
            self._recorder.append([draft])

    def unlink(self, links: Iterable[ProjectLink]) -> None:
        self._recorder.append(
            Draft(
                id=derived_id(ProjectUnlinked.TYPE, link.id),
                body=ProjectUnlinked(),
                project=link.project,
                origin="user",
                at=self._recorder.clock(),
                overrides=(link.id,),
            )
            for link in links
        )

    def _inherit(self, identity: _Identity, earlier: str) -> None:
        import logging

        links, key = Links(self._log), identity.key
        if earlier in links.family({key}):
            return
        if self._may_inherit(links, identity, earlier):
            self._recorder.append([self._link(key, earlier)])
            notice = "%r was %r, and keeps its memories. To part them: yesterlog projects unlink"
        else:
            notice = "%r was %r, which stays another project. To join them: yesterlog projects link"
        logging.getLogger("yesterlog").warning(notice, key, earlier)

    def _may_inherit(self, links: Links, identity: _Identity, earlier: str) -> bool:
        if not links.may_inherit(identity.key, earlier):
            return False
        if os.path.isabs(earlier) or kinship.looks_renamed(earlier, identity.key):
            return True
        return all(git.remote_key(other) != earlier for other in self._others(identity, earlier))

    def _others(self, identity: _Identity, key: str) -> list[Path]:
        """The other checkouts that were last seen with this key, and still exist."""
        folders = {seen.folder for seen in self._all_remembered() if seen.key == key}
        return [Path(f) for f in sorted(folders - {identity.folder}) if os.path.isdir(f)]

    def _all_remembered(self) -> list[_Identity]:
        query = "SELECT value FROM state WHERE name > 'folder:' AND name < 'folder;'"
        rows = self._log.database.connection.execute(query)
        return [msgspec.json.decode(value, type=_Identity) for (value,) in rows]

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
        if checkout is None and not exists and folder.root:
            known = {Path(seen.folder) for seen in self._all_remembered() if seen.root_commit}
            owner = kinship.owner_of_worktree(Path(path), sorted(known))
            checkout = git.find_checkout(owner) if owner else None
        if checkout is None:
            return _Identity(path, path), set()
        main, birth = _real_path(checkout.main), kinship.birth(checkout.main)
        key = git.remote_key(checkout.top)
        before = self._remembered(main)
        if before and before.key == key and before.root_commit and before.birth == birth:
            return self._with_history(before, path)  # finding the root walks all of history
        root = git.root_commit(checkout.top)
        identity = _Identity(main, key or (f"commit:{root}" if root else main), root, birth)
        if root and not key:
            identity = msgspec.structs.replace(identity, key=self._commit_key(identity, before))
        return self._with_history(identity, path)

    def _commit_key(self, identity: _Identity, before: _Identity | None) -> str:
        """Copies of a starter share its root, so a later one goes by its first own commit."""
        if before and before.key.startswith("commit:") and _is_same_checkout(before, identity):
            return before.key
        folder, others = Path(identity.folder), self._others(identity, identity.key)
        if not others or git.output(folder, "remote"):  # a clone of a local repository
            return identity.key
        commits = [kinship.parting_commit(folder, other) for other in others]
        return f"commit:{commits[0]}" if all(commits) else identity.key

    def _with_history(self, identity: _Identity, path: str) -> tuple[_Identity, set[str]]:
        earlier = {
            before.key
            for before in filter(None, map(self._remembered, {identity.folder, path}))
            if before.key == before.folder or _is_same_checkout(before, identity)
        }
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


def _is_same_checkout(before: _Identity, now: _Identity) -> bool:
    """Another repository, or another copy of a starter, may have taken the folder since."""
    is_new = before.birth and now.birth and before.birth != now.birth
    return bool(before.root_commit) and before.root_commit == now.root_commit and not is_new


def _real_path(folder: Path) -> str:
    path = repair_unicode(str(folder))
    # A transcript from Windows names a folder that is not relative to ours.
    return path if path[1:3] in (":\\", ":/") else repair_unicode(os.path.realpath(path))
