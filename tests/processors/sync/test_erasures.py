import shutil

import pytest

from tests.processors.sync.support import carry, counts, files, held, texts
from tests.support import START, files_containing, step
from yesterlog.events.amendments import amend
from yesterlog.events.bodies.amendments import StepAmended

MARK = "zanzibar-quokka"


def test_it_reaches_every_file_although_the_writer_is_gone(machine, laptop, desktop, folder):
    id, _ = laptop.record([step(f"the word is {MARK}"), step("stays")])
    change = StepAmended(step={"text": f"the password is {MARK}"})
    laptop._home.recorder.append(
        [amend(id, change, key="k", project="shop", session="s1", at=START)]
    )
    laptop.sync(folder)
    (path,) = files(folder)
    data = path.read_bytes()
    shutil.copytree(path.parent, f"{path.parent} (conflicted copy)")
    path.with_name(f"{path.stem}.sync-conflict-1.jsonl").write_bytes(data)
    path.with_name(f".{path.name}.tmp").write_bytes(data)
    path.with_name("cut.jsonl").write_bytes(data[: data.index(MARK.encode()) + len(MARK)])
    desktop.sync(folder)
    assert desktop.forget([id]).leftovers == []
    assert not files_containing(folder, MARK) and desktop.sync_status().skipped == []
    third = machine("third")
    third.sync(folder)
    assert held(third) == held(desktop) and third.verify().ok
    assert counts(laptop.sync()) == (0, 1)
    assert not files_containing(laptop.home, MARK)


def test_forget_says_when_the_folder_is_away(laptop, folder, tmp_path):
    id = laptop.remember(f"The word is {MARK}.", project="shop")
    laptop.sync(folder)
    folder.rename(tmp_path / "away")
    assert any(str(folder) in copy for copy in laptop.forget([id]).unreachable)
    (tmp_path / "away").rename(folder)
    laptop.keep_syncing()
    assert not files_containing(folder, MARK)


def test_an_old_file_that_comes_back_is_cleaned_again(laptop, folder, tmp_path):
    id = laptop.remember(f"The word is {MARK}.", project="shop")
    laptop.sync(folder)
    carry(folder, tmp_path / "stale")
    laptop.forget([id])
    laptop.sync()
    clean = files(folder)
    carry(tmp_path / "stale", folder)
    assert counts(laptop.sync()) == (0, 0)
    assert files(folder) == clean and not files_containing(folder, MARK)


def test_what_another_home_derived_meanwhile_goes_too(laptop, desktop, folder, tmp_path):
    (id,) = laptop.record([step(f"the word is {MARK}")])
    laptop.sync(folder)
    carry(folder, tmp_path / "there")
    desktop.sync(tmp_path / "there")
    desktop.remember(f"It was {MARK}.", project="shop", sources=[id])
    desktop.sync()
    laptop.forget([id])
    carry(tmp_path / "there", folder)
    laptop.sync()
    assert texts(laptop) == []
    assert not files_containing(folder, MARK) + files_containing(laptop.home, MARK)


def test_it_follows_what_was_sent_under_earlier_choices(laptop, desktop, folder):
    id = laptop.remember(f"The word is {MARK}.", project="shop", privacy_tags=["private"])
    laptop.sync(folder, include_private=True)
    desktop.sync(folder)
    desktop.sync(exclude=["shop"])
    laptop.sync(include_private=False, exclude=["shop"])
    laptop.forget([id])
    laptop.sync()
    desktop.sync()
    assert not files_containing(folder, MARK) + files_containing(desktop.home, MARK)


def test_it_reaches_a_step_that_another_home_filed_under_another_key(laptop, desktop, folder):
    transcript = folder.with_name("transcript.jsonl")
    transcript.write_text(
        '{"type":"user","uuid":"u1","sessionId":"s","timestamp":"2026-03-02T09:00:00Z",'
        f'"cwd":"/shop","message":{{"role":"user","content":"the word is {MARK}"}}}}\n'
    )
    laptop.import_paths([transcript], "shop")
    desktop.import_paths([transcript], "store")
    for memory in (laptop, desktop):
        memory.sync(folder)
    laptop.forget(match=MARK, project="shop")
    for memory in (laptop, desktop):
        memory.sync()
    assert not files_containing(desktop.home, MARK) and desktop.verify().ok


def test_a_forgotten_correction_revives_nothing_elsewhere(laptop, desktop, folder):
    old = laptop.remember("Deploys go out on Tuesdays.", project="shop")
    laptop.forget([laptop.correct(old, f"Deploys go out on {MARK}.")])
    laptop.sync(folder)
    desktop.sync(folder)
    assert texts(desktop) == texts(laptop) == []
    assert held(desktop) == held(laptop) and desktop.verify().ok


@pytest.mark.parametrize("by", ["ids", "match", "session", "project"])
def test_it_reaches_the_copies_of_a_step_that_was_pruned_here(laptop, desktop, folder, by):
    (id,) = laptop.record([step(MARK, role="tool", tool={"name": "ls"}, at=START)])
    laptop.sync(folder)
    desktop.sync(folder)
    laptop.prune(days=1)
    naming = {"project": "shop", by: {"ids": [id], "match": MARK, "session": "s1"}.get(by, "shop")}
    assert [event.id for event in laptop.forget(**naming).events] == [id]
    desktop.sync()
    assert not files_containing(folder.parent, MARK)
    assert laptop.forget(**naming).events == []
    assert laptop.verify().ok and desktop.verify().ok


def test_it_finds_what_had_not_been_received_and_sends_none_of_it(laptop, desktop, folder):
    laptop.sync(folder)
    desktop.record([step(f"theirs is {MARK}")])
    desktop.sync(folder)
    laptop.record([step(f"mine is {MARK}", session="s2")])
    assert len(laptop.forget(match=MARK, project="shop", dry_run=True).events) == 2
    assert not files_containing(folder, "mine is")
    assert laptop.forget(match=MARK, project="shop").leftovers == []
    desktop.sync()
    assert not files_containing(folder.parent, MARK)
