"""What a folder's files held at the last round, so that only new and changed ones are read."""

import msgspec

from yesterlog.events.ids import derived_id
from yesterlog.events.log.store import Log
from yesterlog.processors.sharing.folder import Contents, Folder, Known


class KnownFiles:
    def __init__(self, log: Log, folder: Folder, rules: str) -> None:
        """`rules` is a digest of what decides whether a file is taken."""
        self._log, self._rules = log, rules
        self._name = f"share:files:{derived_id(str(folder.path))}"
        try:
            then, files = msgspec.json.decode(log.state(self._name) or b"", type=tuple[str, Known])
        except msgspec.DecodeError:
            then, files = "", {}
        self.files: Known = files if then == rules else {}

    def save(self, contents: Contents, written: Known) -> None:
        """A file that was refused, or that a person wrote or edited, is read at every round."""
        intact = {name: f.id for name, f in contents.memories.items() if f.id and f.is_intact}
        held = contents.settled | intact | contents.decisions
        files = written | {
            stamp: held[name]
            for name, stamp in contents.stamps.items()
            if name in held and name not in contents.problems
        }
        if files != self.files:
            self._log.set_state(self._name, msgspec.json.encode((self._rules, files)))
