"""Real clones, each with its own home."""

import os

from tests.processors.sharing.conftest import settle
from tests.support import day, files_containing, git
from yesterlog.events.kafka.records import event_record
from yesterlog.processors.relay.inbox import Inbox
from yesterlog.processors.relay.outbox import Outbox


def test_two_clones_add_and_merge_and_sharing_again_changes_nothing(a, b):
    a.remember("Deploys go out on Tuesdays", kind="decision", tags=["ops"], agent="codex")
    b.remember("Der Cache heißt „Läufer“ 缓存")
    settle(a, b)
    got = b.memories()[0]
    assert (got.kind, got.tags, got.agent, got.author) == ("decision", ("ops",), "codex", "a")
    before = a.files()
    again = a.share()
    assert (again.written, again.received, len(before)) == (0, 0, 2)
    assert a.files() == before and a.status() == b.status() == ""
    assert len({one.memory.status().projections["ledger"].digest for one in (a, b)}) == 1


def test_rival_corrections_pins_and_retractions_merge(a, b, clone):
    port, queue, cron = map(a.remember, ["The port is 80", "Mail is queued", "Cron runs hourly"])
    settle(a, b)
    for one, text in [(a, "The port is 81"), (b, "The port is 82")]:
        one.memory.correct(port, text)
        one.memory.pin(queue)
        one.memory.retract(cron)
    settle(a, b, clone("c"))
    assert b.current() == ["Mail is queued", "The port is 81", "The port is 82"]
    assert [(m.pinned, len(m.conflicts)) for m in b.memories()] == [(1, 0), (0, 1), (0, 1)]
    b.memory.unpin(queue)
    settle(b, a)
    assert not a.memories()[0].pinned


def test_a_dream_and_its_undo_travel(a, b):
    texts = ["The API port is 8080", "The API port is 9090", "Use tabs in Go", "Use tabs in Go."]
    for number, text in enumerate(texts):
        a.remember(text, at=day(number))
    run = a.memory.dream(project=a.path, now=day(9))
    settle(a, b)
    assert [m.status for m in b.memories(all=True)] == [
        "superseded",
        "current",
        "merged",
        "current",
    ]
    a.memory.undo(run.id)
    settle(a, b)
    assert b.current() == texts


def test_the_same_events_by_relay_and_by_git_are_applied_once(a, b, clone):
    key = a.memory.project_key(a.path)
    old = a.remember(f"The schema is in {a.path}/db/old.sql")
    a.memory.pin(a.memory.correct(old, "The schema is in db/new.sql"))
    records = []
    Outbox(a.memory._home.recorder, key, steps=False).send(records.extend)
    assert not Inbox(b.memory._home.recorder, key).take(records).refusals
    b.share()
    c = clone("c")
    settle(a, b, c)
    echoes = [event_record(event) for event in c.memory.events()]
    assert Inbox(a.memory._home.recorder, key).take(echoes).appended == []
    assert Inbox(c.memory._home.recorder, key).take(records).appended == []
    assert c.current() == ["The schema is in db/new.sql"] and c.memories()[0].pinned


def test_a_hand_edit_is_one_event_everywhere_and_its_file_is_left_alone(a, b, clone):
    first = a.remember("Releases are cut on Monday")
    a.memory.pin(a.memory.correct(first, "Releases are cut on Tuesday"))
    settle(a, b)
    path = b.edit("Tuesday", "Friday")
    path.write_text(path.read_text().replace("kind:", "reviewed: yes  # ours\nkind:"))
    edited = path.read_bytes()
    c = clone("c")  # it never sees the Tuesday wording
    git(c.path, "pull", "-q")
    b.sync()
    git(c.path, "pull", "-q")
    settle(b, a, c)
    assert [(m.text, m.pinned) for m in c.memories()] == [("Releases are cut on Friday", True)]
    assert c.memories()[0].author == git(c.path, "log", "-1", "--format=%an")
    assert len({one.memories()[0].at for one in (a, b, c)}) == 1
    assert path.read_bytes() == edited and not files_containing(b.folder, "Tuesday")
    a.edit("Friday", "Sunday")
    settle(a, b, c)
    assert b.current() == ["Releases are cut on Sunday"]


def test_a_file_written_by_hand_needs_no_front_matter(a, b):
    a.folder.mkdir(parents=True)
    (a.folder / "README.md").write_text("About this folder.\n")
    path = a.folder / "Release notes.md"
    path.write_bytes("\ufeffNever deploy on a Friday.\r\n".encode())
    a.commit()
    os.utime(path, (0, 0))
    settle(a, b)
    assert b.current() == ["Never deploy on a Friday."]
    assert a.memories()[0].at == b.memories()[0].at
    path.write_text("Never deploy after noon.\n")
    settle(a, b)
    assert b.current() == ["Never deploy after noon."] and len(list(a.folder.glob("*.md"))) == 2


def test_a_changed_copy_of_a_file_is_a_new_memory(a):
    id = a.remember("Staging is in Ireland")
    a.share()
    copy = a.file("Ireland").read_text().replace("Staging is in Ireland", "Backups run nightly")
    (a.folder / "backups.md").write_text(copy)
    a.share()
    assert a.current() == ["Backups run nightly", "Staging is in Ireland"]
    a.memory.forget(id)
    a.share()
    assert a.current() == ["Backups run nightly"] and (a.folder / "backups.md").exists()


def test_line_ends_and_front_matter_that_tools_add_are_no_edit(a, b):
    quoting = "---\nname: x\n---\nResolve these:\n<<<<<<< HEAD\n>>>>>>> topic"
    ids = {a.remember(quoting), a.remember("Two\r\nlines")}
    a.memory.pin(min(ids))
    a.sync()
    git(b.path, "config", "core.autocrlf", "true")
    git(b.path, "pull", "-q")
    path = b.file("lines")
    path.write_bytes(b"---\r\nlayout: page\r\n---\r\n" + path.read_bytes())
    before = b.files()
    assert all(b"\r\n" in data for data in before.values())
    assert b.share().skipped == [] and b.files() == before
    assert {m.id for m in b.memories(all=True)} == ids and quoting in b.current()


def test_a_deleted_file_or_a_branch_without_the_folder_forgets_nothing(a):
    a.remember("Invoices are immutable")
    a.sync()
    git(a.path, "switch", "-q", "-c", "old", "HEAD~1")
    a.remember("Refunds need approval")
    a.memory.keep_sharing()
    assert not a.folder.exists() and len(a.current()) == 2
    git(a.path, "switch", "-q", "main")
    a.file("Invoices").unlink()
    a.memory.keep_sharing()
    assert list(a.files()) == [a.file("Refunds")] and len(a.current()) == 2
    a.share()
    assert a.status().startswith("??") and len(a.files()) == 2


def test_a_successor_that_arrives_late_takes_over_from_its_stand_in(a, b):
    old = a.remember("The API port is 8080", at=day(0))
    a.remember("The API port is 9090", at=day(1))
    run = a.memory.dream(project=a.path, now=day(2))
    a.sync()
    git(b.path, "pull", "-q")
    b.file("9090").unlink()
    b.share()
    assert b.current() == []
    git(b.path, "restore", ".")
    a.memory.undo(run.id)
    settle(a, b)
    assert b.memories()[0].id == old


def test_forgetting_reaches_every_checkout_and_home_for_good(a, b, clone):
    marker = "zanzibar-7"
    old = a.remember("The vendor is Acme")
    id = a.memory.correct(old, f"The vendor is {marker}")
    settle(a, b)
    path = a.file(marker)
    saved = path.read_text()
    git(a.path, "worktree", "add", "-q", tree := a.path.parent / "tree")
    a.memory.share(project=tree)
    forgetting = a.memory.forget(id)
    assert forgetting.leftovers == [] and "git history" in " ".join(forgetting.unreachable)
    assert not files_containing(a.folder, marker) and not files_containing(tree, marker)
    c = clone("c")
    a.sync()
    git(c.path, "pull", "-q")
    settle(a, b, c)
    for one in (a, b, c):
        (one.folder / "back.md").write_text(saved)
        (one.folder / "edited.md").write_text(saved.replace("vendor", "seller"))
        one.share()
        assert one.current() == []
        assert not files_containing(one.memory.home, marker)
        assert not files_containing(one.folder, marker)


def test_the_daemons_rounds_leave_nothing_for_a_pull_to_trip_over(a, b):
    a.remember("The API port is 8080", at=day(0))
    a.remember("The API port is 9090", at=day(1))
    settle(a, b)
    for one in (a, b):
        one.memory.dream(project=one.path, now=day(2))
        one.remember(f"Noted in {one.path.name}")
        one.memory.keep_sharing()
    a.commit()
    git(a.path, "push", "-q")
    git(b.path, "pull", "-q", "--no-rebase")
    b.memory.keep_sharing()
    assert b.current() == ["Noted in a", "Noted in b", "The API port is 9090"]


def test_nothing_is_written_before_sharing_or_after_it_stops(a, cli, monkeypatch):
    monkeypatch.chdir(a.path)
    monkeypatch.setenv("YESTERLOG_HOME", str(a.memory.home))
    a.remember("Before")
    a.memory.keep_sharing()
    assert a.status() == "" and cli("share", "--stop").status == 1
    assert cli.json("share")["written"] == 1
    a.commit()
    assert cli.json("share", "--stop") == {"stopped": [str(a.path)]}
    a.remember("After")
    a.memory.keep_sharing()
    assert a.status() == ""
