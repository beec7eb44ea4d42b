import gzip
import io
import json
import shutil

import pytest

from tests.events.sources.support import SAMPLES, contents, lines, stored, texts, write
from tests.support import step
from yesterlog.api import Memory


@pytest.fixture
def history(scratch_user, monkeypatch):
    shutil.copytree(SAMPLES / "claude-code", scratch_user / ".claude/projects/-home-dev-shop")
    day = scratch_user / "elsewhere/sessions/2026/12/25"
    day.mkdir(parents=True)
    shutil.copy(SAMPLES / "codex/direct-tools.jsonl", day / "rollout-1.jsonl")
    monkeypatch.setenv("CODEX_HOME", str(scratch_user / "elsewhere"))


def test_a_second_import_reports_duplicates(cli, tmp_path):
    path = write(tmp_path / "steps.jsonl", [step("one"), step("two", ref="r")])
    assert cli.json("import", path) == {"appended": 2, "duplicates": 0, "skipped": 0}
    assert cli.json("import", path) == {"appended": 0, "duplicates": 2, "skipped": 0}


def test_project_takes_the_place_of_a_files_own(cli, memory, tmp_path):
    path = write(tmp_path / "steps.jsonl", [step("one")])
    for project in ("a", "b"):
        cli.json("import", path, SAMPLES / "codex/subagent.jsonl", "--project", project)
    assert [event.envelope.project for event in stored(memory)] == ["a", "a", "b"]


def test_a_skipped_line_is_shown_with_its_file_and_line(cli, tmp_path):
    path = write(tmp_path / "steps.jsonl", [step("one"), step("two", at="\x1b]0;title\x07")])
    outcome = cli("import", path)
    assert outcome.status == 0 and f"{path}:2: `at`" in outcome.err and "\x1b" not in outcome.err
    assert cli("import", write(path, [step("two", at="01/02/2026")])).status == 1


def test_a_missing_path_fails_before_anything_is_read(cli, memory):
    outcome = cli("import", SAMPLES / "codex", "missing.jsonl")
    assert outcome.status == 1 and "missing.jsonl: No such file" in outcome.err
    assert texts(memory) == []


def test_standard_input_may_be_compressed(program, memory):
    done = program("import", "-", "--json", input=gzip.compress(lines([step("piped")]).encode()))
    assert json.loads(done.stdout)["appended"] == 1
    assert texts(memory) == ["piped"]


def test_an_export_imports_into_another_home_unchanged(cli, memory, tmp_path):
    cli.json("import", SAMPLES)
    (tmp_path / "export.jsonl").write_text(cli("export").out)
    with Memory.open(tmp_path / "other") as other:
        assert other.import_paths(tmp_path / "export.jsonl").skipped == 0
        assert contents(other) == contents(memory) != {}


def test_without_a_terminal_it_lists_the_history_and_says_how_to_go_on(
    cli, memory, history, monkeypatch
):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    outcome = cli("import")
    assert outcome.status == 2 and "--yes" in outcome.err
    assert "3 files" in outcome.err and "Codex" in outcome.err and texts(memory) == []
    cli.json("import", "--yes")
    assert {event.envelope.agent for event in stored(memory)} == {"claude-code", "codex"}


@pytest.mark.parametrize(("reply", "imports"), [("y\n", True), ("n\n", False), ("", False)])
def test_on_a_terminal_it_asks(cli, memory, history, monkeypatch, reply, imports):
    terminal = io.StringIO(reply)
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    assert cli("import").status == 0
    assert bool(texts(memory)) == imports


def test_no_history_is_not_an_error(cli):
    outcome = cli("import")
    assert outcome.status == 0 and "No history" in outcome.err
