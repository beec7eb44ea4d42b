"""Empty answers name their cause and the next step, and nothing surprising happens silently."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.events.sources.support import write
from tests.support import step
from yesterlog.api import hook

LISTS = [["recall", "httpx"], ["memories"], ["sessions"], ["log"], ["export"]]


@pytest.mark.parametrize("command", LISTS)
def test_an_empty_home_points_to_import(cli, command):
    outcome = cli(*command)
    assert (outcome.status, outcome.out) == (0, "")
    assert "`yesterlog import`" in outcome.err and "--all-projects" not in outcome.err


@pytest.mark.parametrize("command", LISTS)
def test_an_unknown_project_gets_the_known_ones_with_the_likeliest_first(memory, cli, command):
    names = ["github.com/acme/shop", *(f"blog{n}" for n in range(6))]
    memory.record([step("httpx", project=name) for name in names])
    outcome = cli(*command, "--project", "shop")
    assert (outcome.status, outcome.out) == (0, "")
    cause, first, *_, last = outcome.err.splitlines()
    assert "Nothing is recorded for shop" in cause
    assert first.strip() == "github.com/acme/shop" and "2 more" in last


@pytest.mark.parametrize("command", [*LISTS[:3], ["backtest"], ["learn"], ["habits"]])
def test_a_folder_with_no_events_is_blamed_though_it_was_not_named(memory, cli, command):
    memory.record([step("httpx")])
    assert f"Nothing is recorded for {Path.cwd()}" in cli(*command).err


def test_worktrees_that_are_gone_are_linked_as_import_advises(memory, cli, tmp_path):
    folders = ["/gone/shop/oslo", "/gone/shop/lima", "/gone/blog/rome"]
    rows = [step(f"httpx in {folder}", project=folder, session=folder) for folder in folders]
    advice = cli("import", write(tmp_path / "steps.jsonl", rows)).err
    assert "3 in all" in advice and "projects link 'PARENT/*'" in advice
    assert len(cli.json("projects", "link", "/gone/shop/*")["links"]) == 2
    assert {hit.session for hit in memory.recall("httpx").hits} == set(folders[:2])
    assert "nothing is recorded" in cli("projects", "link", "/gone/wiki/*").err


def test_status_lists_every_project(memory, cli):
    names = [f"blog{n}" for n in range(15)]
    memory.record([step("x", project=name) for name in names])
    assert set(names) <= set(cli("status").out.split())


def test_a_filter_that_hides_everything_is_blamed(memory, cli):
    memory.record([step("pin httpx")])
    assert "filters" in cli("recall", "httpx", "--project", "shop", "--agent", "nobody").err
    assert "--all-projects" in cli("recall", "zebra", "--project", "shop").err
    assert cli("log", "--type", "nothing").err == "No event matches.\n"


def test_a_fresh_clone_points_to_its_shared_memories(cli, tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q"], check=True)
    assert "share" not in cli("memories").err
    cli.json("remember", "Prices are in cents.")
    cli.json("share")
    monkeypatch.setenv("YESTERLOG_HOME", str(tmp_path / "teammate"))
    assert "`yesterlog share`" in cli("recall", "prices").err


def test_import_says_so_when_nothing_went_to_this_folders_project(cli, tmp_path):
    assert "\n  shop\n" in cli("import", write(tmp_path / "a.jsonl", [step("one")])).err
    here = write(tmp_path / "b.jsonl", [step("two"), step("three", project=str(Path.cwd()))])
    assert "--project" not in cli("import", here).err


def test_a_redacted_memory_is_pointed_out(cli):
    secret = "ghp_" + "a1B2c3" * 6
    assert cli("remember", "Prices are in cents.").err == ""
    id = cli.json("remember", "The token is in the vault.")["id"]
    for command in (["remember"], ["correct", id]):
        said = cli(*command, f"The token is {secret}").err
        assert "[REDACTED" in said and secret not in said


def test_export_reports_a_file_and_takes_a_dash_for_standard_output(memory, cli):
    memory.record([step("one"), step("two")])
    assert cli.json("export", "-o", "all.jsonl") == {"path": "all.jsonl", "written": 2}
    assert cli("export", "-o", "-").out == Path("all.jsonl").read_text()
    assert cli("export", "-o", "no/all.jsonl").err == (
        "yesterlog: no/all.jsonl: No such file or directory\n"
    )


def test_forget_previews_words_and_not_json(memory, cli):
    memory.remember("The key is swordfish.", project="shop")
    memory.record_delivery(memory.resume(project="shop", session="s1"))
    memory.record([step("swordfish again")])
    preview = cli("forget", "--match", "swordfish", "--project", "shop", "--dry-run").err
    assert preview.index("swordfish again") < preview.rindex("context.delivered")
    assert "{" not in preview
    assert "Nothing matches" in cli("forget", "--match", "zebra", "--project", "shop").out


def test_sessions_of_all_projects_name_their_project(memory, cli):
    memory.record([step("one")])
    assert cli("sessions", "--all-projects").out.split()[-1] == "shop"
    assert cli("sessions", "--project", "shop").out.split()[-1] == "one"


def test_the_hook_tells_a_person_what_it_is():
    ours, theirs = os.openpty()
    with open(ours, "rb"), open(theirs, "rb") as terminal:
        command = [sys.executable, Path(hook.__file__).with_name("yesterlog-hook")]
        done = subprocess.run(command, stdin=terminal, capture_output=True, timeout=60, check=True)
    assert done.stdout == b"" and b"`yesterlog setup`" in done.stderr
