import os

import pytest

from yesterlog.processors.sharing.folder import Folder


@pytest.fixture
def read(monkeypatch):
    """The names of the files that are opened."""
    names, original = [], Folder._bytes
    monkeypatch.setattr(
        Folder, "_bytes", lambda self, name: names.append(name) or original(self, name)
    )
    return names


def age(clone):
    for path in clone.files():
        os.utime(path, (1_700_000_000, 1_700_000_000))


def test_files_that_this_home_wrote_are_not_read(a, read):
    for number in range(5):
        a.remember(f"Service {number} has its own queue.")
        assert a.share().written == 1
    assert (a.share().written, read) == (0, [])


def test_a_teammates_memories_and_decisions_are_read_once(a, b, read):
    a.memory.pin(a.remember("Deploys go out on Tuesdays."))
    a.sync()
    b.sync()
    age(b)
    b.share()
    read.clear()
    b.remember("The cache lives in Redis.")
    assert (b.share().written, read) == (1, [])
    assert [memory.pinned for memory in b.memories() if "Deploys" in memory.text] == [True]


def test_an_edit_of_the_same_length_is_noticed_at_once(a, read):
    a.remember("The API listens on port 8080.")
    a.remember("The cache lives in Redis.")
    a.share()
    path = a.edit("8080", "9090")
    a.share()
    assert a.current() == ["The API listens on port 9090.", "The cache lives in Redis."]
    assert read == [path.name]


def test_a_deleted_file_is_written_again(a):
    a.remember("The cache lives in Redis.")
    a.share()
    a.file("Redis").unlink()
    assert a.share().written == 1
