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


def from_starter(memory, tmp_path, name, *remotes):
    """A clone of the starter, with a note under each remote in turn."""
    if not (tmp_path / "starter").exists():
        repository(tmp_path / "starter", "https://example.com/kits/starter")
    git(tmp_path, "clone", "-q", "starter", name)
    for remote in remotes:
        git(tmp_path / name, "remote", "set-url", "origin", f"https://example.com/{remote}")
        note(memory, tmp_path / name, f"zebra {remote}")
    return tmp_path / name


def test_two_projects_from_one_starter_stay_apart(memory, tmp_path, caplog):
    shop = from_starter(memory, tmp_path, "shop", "kits/starter", "acme/shop")
    assert "projects unlink" in caplog.text
    blog = from_starter(memory, tmp_path, "blog", "kits/starter", "acme/blog")
    assert "zebra acme/blog" not in found(memory, shop)
    assert found(memory, blog) == ["zebra acme/blog"]


def test_a_new_clone_at_a_reused_path_is_another_project(memory, tmp_path):
    shutil.rmtree(from_starter(memory, tmp_path, "w", "acme/a"))
    assert found(memory, from_starter(memory, tmp_path, "w", "acme/b")) == ["zebra acme/b"]


def test_a_plain_folder_passes_its_notes_to_one_repository_only(memory, tmp_path):
    note(memory, tmp_path / "p")
    for name in "cd":
        shutil.rmtree(tmp_path / "p")
        note(memory, repository(tmp_path / "p", f"https://example.com/a/{name}"), f"zebra {name}")
    assert found(memory, tmp_path / "p") == ["zebra d"]


def test_copies_without_a_remote_that_went_their_own_ways_stay_apart(memory, tmp_path):
    for name in ("garden", "garage"):
        folder = from_starter(memory, tmp_path, name)
        git(folder, "remote", "remove", "origin")
        git(folder, "commit", "-q", "--allow-empty", "-m", name)
        note(memory, folder, f"zebra {name}")
    assert found(memory, tmp_path / "garden") == ["zebra garden"]
    assert found(memory, tmp_path / "garage") == ["zebra garage"]


def test_an_ssh_alias_is_its_host_and_keeps_what_it_stored(memory, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    aliased = repository(tmp_path / "one", "git@work:acme/shop.git")
    note(memory, aliased, "zebra before")
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/config").write_text("Include more\nHost b.example\n HostName 10.0.0.1\n")
    (tmp_path / ".ssh/more").write_text("Host other work # two\r\n  hostname=example.com\r\n")
    note(memory, aliased, "zebra after")
    assert len(found(memory, repository(tmp_path / "two", "https://example.com/acme/shop"))) == 2
    assert normalise_remote("git@b.example:a/b") == "b.example/a/b"


@pytest.mark.parametrize(("name", "by_git"), [("app-feat", True), ("elsewhere", False)])
def test_a_deleted_worktree_belongs_to_its_repository(memory, tmp_path, name, by_git):
    app = repository(tmp_path / "app", "https://example.com/acme/app")
    git(app, "worktree", "add", "-q", "-b", "feat", tmp_path / name)
    git(app, "worktree", "remove", tmp_path / name) if by_git else shutil.rmtree(tmp_path / name)
    for gone in (f"{name}/src", "app-unrelated"):
        memory.record([{"role": "user", "text": f"zebra {gone}"}], project=tmp_path / gone)
    assert found(memory, app) == [f"zebra {name}/src"]


def test_an_unlink_holds_through_replay_and_later_writes_until_the_user_links(memory, tmp_path):
    shop = from_starter(memory, tmp_path, "shop", "acme/old")
    first = memory.remember("The API listens on port 8080.", project=shop)
    git(shop, "remote", "set-url", "origin", "https://example.com/acme/new")
    second = memory.remember("The API listens on port 8080", project=shop)
    memory.dream(project=shop)
    old = "example.com/acme/old"
    assert [m.id for m in memory.memories(project=old)] == [second]
    assert [link.earlier for link in memory.unlink_project(project=shop)] == [old]
    assert [m.id for m in memory.memories(project=old)] == [first]
    git(shop, "remote", "set-url", "origin", f"https://{old}")
    note(memory, shop)
    memory.replay()
    assert memory.project_links() == []
    assert [m.id for m in memory.memories(project=shop)] == [first]
    memory.link_projects("example.com/acme/new", project=shop)
    assert [m.id for m in memory.memories(project=shop)] == [second]
