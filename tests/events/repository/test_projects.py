import shutil

import pytest

from tests.support import files_containing, git, repository
from yesterlog.events.repository.git import normalise_remote


def note(memory, folder, text="the zebra migration"):
    folder.mkdir(parents=True, exist_ok=True)
    memory.record([{"role": "user", "text": text}], project=folder)


def found(memory, project):
    return [hit.text for hit in memory.recall("zebra", project=project).hits]


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Acme/shop.git",
        "ssh://git@example.com:2222/acme/shop",
        "https://dev:p@ss@Example.com/acme/shop.git/",
        "git://example.com/acme/shop.git",
    ],
)
def test_all_spellings_of_a_remote_are_one_key(url):
    assert normalise_remote(url) == "example.com/acme/shop"


def test_folders_of_the_same_name_share_nothing(memory, tmp_path):
    work = repository(tmp_path / "work/api", "git@example.com:work/api.git")
    hobby = repository(tmp_path / "home/api", "git@example.com:me/api.git")
    folders = [work, hobby, tmp_path / "a-b/c", tmp_path / "a/b-c"]
    for index, folder in enumerate(folders):
        note(memory, folder, f"zebra {index}")
    assert [found(memory, folder) for folder in folders] == [[f"zebra {n}"] for n in range(4)]


@pytest.mark.parametrize("remote", ["git@example.com:acme/shop.git", None])
def test_worktrees_subfolders_clones_and_moves_are_one_project(memory, tmp_path, remote):
    main = repository(tmp_path / "shop", remote)
    git(main, "worktree", "add", "-q", tmp_path / "feature")
    note(memory, tmp_path / "feature/src")
    shutil.rmtree(tmp_path / "feature")
    git(tmp_path, "clone", "-q", main, "clone")
    assert found(memory, tmp_path / "clone") == ["the zebra migration"]
    assert found(memory, tmp_path / "feature/src") == ["the zebra migration"]
    assert found(memory, main.rename(tmp_path / "moved")) == ["the zebra migration"]


def test_a_project_keeps_its_memory_as_its_key_changes(memory, tmp_path):
    folder = tmp_path / "shop"
    note(memory, folder, "zebra before git")
    note(memory, repository(folder), "zebra before the remote")
    git(folder, "remote", "add", "origin", "https://example.com/acme/old.git")
    events = len(list(memory.events()))
    assert len(found(memory, folder)) == 2
    assert len(list(memory.events())) == events
    note(memory, folder, "zebra under the old name")
    git(folder, "remote", "set-url", "origin", "https://example.com/acme/new.git")
    note(memory, folder, "zebra under the new name")
    assert len(found(memory, "example.com/acme/new")) == 4


def test_another_repository_in_the_same_folder_is_another_project(memory, tmp_path):
    folder = repository(tmp_path / "scratch", "https://example.com/acme/one.git")
    note(memory, folder)
    shutil.rmtree(folder)
    repository(tmp_path / "two", "https://example.com/acme/two.git").rename(folder)
    note(memory, folder, "zebra of the second")
    assert found(memory, folder) == ["zebra of the second"]


def test_a_password_in_the_remote_is_not_stored(memory, home, tmp_path):
    note(memory, repository(tmp_path / "shop", "https://dev:swordfish@example.com/acme/shop"))
    assert list(memory.status().projects) == ["example.com/acme/shop"]
    assert files_containing(home, "swordfish") == []
