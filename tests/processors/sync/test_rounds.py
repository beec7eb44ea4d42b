import json
import os
import shutil
from datetime import timedelta

import pytest

from tests.processors.sync.support import carry, counts, files, held, texts
from tests.support import START, files_containing, step
from yesterlog.api import StorageError
from yesterlog.events.amendments import amend
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.clock import utc_now
from yesterlog.processors.sync import folder as sync_folder
from yesterlog.processors.sync.files import line_of, write_file

RULE = "Remember that deploys go out on Tuesdays."
PLANTED = "yesterlog-0123456789ab-1"


def amended(memory, id, **change):
    draft = amend(id, StepAmended(**change), key="k", project="shop", session="s1", at=START)
    memory._home.recorder.append([draft])


def test_only_what_is_new_travels_and_nothing_is_echoed(laptop, desktop, folder):
    laptop.record([step("one"), step("two")])
    assert counts(laptop.sync(folder)) == (2, 0)
    first = {path: path.read_bytes() for path in files(folder)}
    desktop.remember("Tabs, not spaces.", personal=True)
    assert counts(desktop.sync(folder)) == (1, 2)
    assert counts(laptop.sync()) == (0, 1)
    assert counts(laptop.sync()) == counts(desktop.sync()) == (0, 0)
    assert held(laptop) == held(desktop)
    assert {path: path.read_bytes() for path in first} == first
    assert len({path.parent for path in files(folder)}) == len(files(folder)) == 2


def test_suggestions_read_turns_amendments_and_links_travel(laptop, desktop, folder):
    said, misread = laptop.record([step("where is the down step of the migration"), step("oops")])
    amended(laptop, misread, abandoned=True)
    lesson = {"text": "Give each migration a down step.", "kind": "convention"}
    lesson["evidence"] = [{"step": said, "quote": "where is the down step"}]
    laptop.learn_reply(laptop.learn_batch(project="shop").batch, json.dumps({"lessons": [lesson]}))
    laptop.link_projects("shop", project="store")
    laptop.sync(folder)
    desktop.sync(folder)
    assert held(desktop) == held(laptop)
    assert desktop.learn_backlog(project="store").turns == 0
    (suggestion,) = desktop.suggestions(project="store")
    desktop.accept([suggestion.id])
    desktop.sync()
    laptop.sync()
    assert texts(laptop) == [lesson["text"]]


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_home_learns_unasked_only_from_its_own_steps(machine, folder, is_copy):
    other = machine("other", copy_of=machine("laptop") if is_copy else None)
    laptop = machine("laptop")
    laptop.record([step(RULE)])
    laptop.sync(folder)
    other.sync(folder)
    assert len(texts(other)) == 1 and other.extract() == []
    assert [m._home.learner.backlog("shop", "own").turns for m in (laptop, other)] == [1, 0]
    other.record([step("and another thing")])
    other.sync()
    laptop.sync()
    assert held(laptop) == held(other)
    assert len({path.parent for path in files(folder)}) == 2


def test_private_events_and_what_repeats_them_stay_until_asked_for(laptop, desktop, folder):
    (id,) = laptop.record([step("my salary", privacy_tags=["private"])])
    amended(laptop, id, step={"text": "my salary is low"})
    assert counts(laptop.sync(folder)) == (0, 0)
    assert counts(laptop.sync(include_private=True)) == (2, 0)
    desktop.sync(folder)
    assert desktop.event(id).envelope.privacy == "private"
    assert counts(laptop.sync(folder.with_name("another"))) == (0, 0)


def test_a_project_is_left_out_both_ways_under_all_its_keys(laptop, desktop, folder):
    source, moved = laptop.record([step("hush one", project="work-old"), step("hush two")])
    laptop.link_projects("work-old", project="work")
    amended(laptop, moved, project="work")
    laptop.remember("hush three", personal=True, sources=[source])
    desktop.remember("Theirs.", project="work")
    desktop.sync(folder)
    assert counts(laptop.sync(folder, exclude=["work"])) == (0, 0)
    assert not files_containing(folder, "hush")
    laptop.sync(include=["work"])
    desktop.sync()
    assert held(laptop) == held(desktop)


def test_guards_and_deliveries_neither_leave_nor_arrive(machine, folder):
    copy = machine("copy", copy_of=machine("laptop"))
    laptop = machine("laptop")
    laptop.guard(laptop.remember("Never force-push.", project="shop"), command="push -f")
    laptop.resume(project="shop", session="s9")
    assert counts(laptop.sync(folder)) == (1, 0)
    (folder / PLANTED).mkdir()
    write_file(folder / PLANTED, "all", [line_of(event) for event in laptop.events()])
    assert counts(copy.sync(folder)) == (0, 1)
    assert copy.guards(project="shop") == []


def test_retention_stays_at_home(laptop, desktop, folder):
    (id,) = laptop.record([step("output", role="tool", tool={"name": "ls"}, at=START)])
    laptop.sync(folder)
    laptop.prune(days=1)
    assert counts(laptop.sync()) == (0, 0)
    desktop.sync(folder)
    assert desktop.event(id).body and not laptop.event(id).body


def test_a_half_copied_file_gives_what_it_has_and_the_rest_later(laptop, desktop, folder, tmp_path):
    laptop.record([step("one"), step("two")])
    laptop.sync(folder)
    carry(folder, tmp_path / "here")
    (path,) = files(tmp_path / "here")
    path.write_bytes(path.read_bytes()[:-30])
    synced = desktop.sync(tmp_path / "here")
    assert synced.received == 1
    assert synced.skipped == [f"{path}: line 3 is damaged, or not copied in full yet"]
    assert desktop.sync().skipped == synced.skipped
    carry(folder, tmp_path / "here")
    synced = desktop.sync()
    assert (*counts(synced), synced.skipped) == (0, 1, [])


@pytest.mark.parametrize("loss", ["deleted", "altered", "directory"])
def test_what_the_folder_loses_is_sent_again(laptop, desktop, folder, loss):
    laptop.record([step("pay 100"), step("two")])
    laptop.sync(folder)
    (path,) = files(folder)
    if loss == "altered":
        path.write_bytes(path.read_bytes().replace(b"pay 100", b"pay 9000"))
    else:
        path.unlink() if loss == "deleted" else shutil.rmtree(path.parent)
    assert laptop.sync(folder).sent == (1 if loss == "altered" else 2)
    desktop.sync(folder)
    assert held(desktop) == held(laptop)


def test_a_drive_that_is_away_is_not_filled_in(laptop, folder, tmp_path):
    laptop.record([step("one")])
    laptop.sync(folder)
    folder.rename(tmp_path / "away")
    folder.mkdir()
    laptop.record([step("two")])
    assert laptop.keep_syncing() is None
    with pytest.raises(StorageError, match="away or empty"):
        laptop.sync()
    status = laptop.sync_status()
    assert (status.reachable, status.waiting, files(folder)) == (False, 1, [])
    (tmp_path / "away").replace(folder)
    assert counts(laptop.keep_syncing()) == (1, 0)


def test_what_is_not_a_file_of_sync_is_left_alone(laptop, desktop, folder, tmp_path):
    laptop.record([step("one")])
    laptop.sync(tmp_path / "elsewhere")
    (folder / PLANTED).mkdir(parents=True)
    (folder / "notes.jsonl").write_text("mine")
    (folder / PLANTED / "link.jsonl").symlink_to(files(tmp_path / "elsewhere")[0])
    os.mkfifo(folder / PLANTED / "pipe.jsonl")
    (folder / PLANTED / "later.jsonl").write_text('{"yesterlog_sync": 2}\n')
    (folder / PLANTED / "huge.jsonl").write_bytes(b"x" * 9 * 2**20)
    synced = desktop.sync(folder)
    assert counts(synced) == (0, 0)
    assert [skip.partition(": ")[2] for skip in synced.skipped] == [
        "it is larger than any file that `sync` writes",
        "a later release wrote it; upgrade Yesterlog",
    ]


def test_a_full_directory_is_not_listed_again_until_it_changes(machine, folder, monkeypatch):
    monkeypatch.setattr(sync_folder, "_FILES_PER_DIRECTORY", 2)
    monkeypatch.setattr(sync_folder, "_SETTLED_SECONDS", -1)
    late = timedelta()
    laptop = machine("laptop", clock=lambda: utc_now() + late)
    for number in range(3):
        laptop.record([step(f"step {number}")])
        laptop.sync(folder)
    first, second, third = files(folder)
    assert first.parent == second.parent != third.parent
    first.write_bytes(b"")  # which leaves the directory's times as they are
    assert laptop.sync().sent == 0
    late = timedelta(hours=2)
    assert laptop.sync().sent == 1
