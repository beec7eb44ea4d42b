import pytest

from tests.support import git, repository
from yesterlog.api import Memory


class Clone:
    """A teammate: a checkout, and a home of their own."""

    def __init__(self, root, name):
        self.path = root / name
        git(root, "clone", "-q", root / "origin.git", name)
        git(self.path, "config", "user.name", name)
        self.folder = self.path / ".yesterlog" / "memories"
        self.memory = Memory.open(root / f"{name}-home")

    def remember(self, text, **options):
        return self.memory.remember(text, project=self.path, **options)

    def share(self):
        return self.memory.share(project=self.path)

    def memories(self, **options):
        return self.memory.memories(project=self.path, **options)

    def current(self):
        return sorted(memory.text for memory in self.memories())

    def state(self):
        return [(m.id, m.text, m.pinned, m.conflicts) for m in self.memories()]

    def commit(self):
        git(self.path, "add", "-A")
        git(self.path, "commit", "-q", "--allow-empty", "-m", "Work")

    def sync(self):
        """Share, merge, push and take in. A merge conflict raises."""
        self.share()
        self.commit()
        git(self.path, "pull", "-q", "--no-rebase", "--no-edit")
        git(self.path, "push", "-q")
        return self.share()

    def status(self):
        return git(self.path, "status", "--porcelain", "--untracked-files=all")

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def file(self, words):
        (path,) = (path for path in self.folder.glob("*.md") if words in path.read_text())
        return path

    def edit(self, old, new):
        path = self.file(old)
        path.write_text(path.read_text().replace(old, new))
        return path


@pytest.fixture
def clone(tmp_path):
    git(tmp_path, "clone", "-q", "--bare", repository(tmp_path / "seed"), "origin.git")
    made = []

    def make(name):
        made.append(Clone(tmp_path, name))
        return made[-1]

    yield make
    for one in made:
        one.memory.close()


@pytest.fixture
def a(clone):
    return clone("a")


@pytest.fixture
def b(clone):
    return clone("b")


def settle(*clones):
    for one in (*clones, *clones[:-1]):
        assert one.sync().skipped == []
    assert all(one.state() == clones[0].state() for one in clones)
