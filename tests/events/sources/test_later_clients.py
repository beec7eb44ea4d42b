"""What holds for OpenCode 2, Pi, Gemini CLI and Copilot CLI alike: each was given the same task."""

import pytest

from tests.events.sources.opencode_tables import write_database
from tests.events.sources.support import SAMPLES, contents, steps, stored, texts
from yesterlog.api import Memory
from yesterlog.events.bodies.sessions import Step
from yesterlog.projections.code.parsing import edits_of

LINE_FILES = [
    *("pi/main.jsonl", "pi/fork.jsonl", "copilot/main.jsonl"),
    *("gemini/main.jsonl", "gemini/compacted.jsonl"),
]


@pytest.fixture(params=["opencode", "pi", "gemini", "copilot"])
def imported(request, memory, tmp_path):
    path = SAMPLES / request.param
    if request.param == "opencode":
        path = write_database(tmp_path / "opencode.db")
    assert memory.import_paths(path).skipped == 0
    assert {(e.envelope.agent, e.envelope.project) for e in stored(memory)} == {
        (request.param, "/gone/shop")
    }
    return memory


def test_only_what_was_typed_is_the_users(imported):
    typed = {e.read(Step).text for e in stored(imported) if e.envelope.origin == "user"}
    assert "Fix the cart total bug." in typed
    assert typed <= {
        *("Fix the cart total bug.", "Run the check.", "Rewrite it in Rust.", "Go on."),
        *("What changed?", "What changed in @cart.py ?", "Try another approach."),
    }


def test_what_we_delivered_is_not_read_back(imported):
    assert not [text for text in texts(imported) if "Deploy only" in text or "hook_c" in text]
    searches = [e for e in stored(imported) if e.read(Step).text == "Nothing was found."]
    assert {event.envelope.origin for event in searches} == {"yesterlog"}


def test_each_command_has_its_outcome(imported):
    tools = [step.tool for step in steps(imported, "tool")]
    ends = {(t.input.get("command"), t.outcome, t.exit_code) for t in tools}
    assert {end[1:] for end in ends if end[0] == "sh check.sh"} == {("failed", 1), ("passed", 0)}
    assert ("echo forbidden", "refused", None) in ends
    sleeps = {end[1:] for end in ends if str(end[0]).startswith("sleep")}
    assert sleeps - {("failed", 3)} == {("unfinished", None)}
    assert [tool.outcome for tool in tools if tool.files == ("gone.py",)] == ["failed"]


def test_edits_are_understood(imported):
    edits = [edit for step in steps(imported, "tool") for edit in edits_of(step.tool)]
    assert [(edit.path, edit.old, edit.new) for edit in edits] == [
        ("cart.py", "prices[1:]", "prices"),
        ("NOTES.md", "", "The total counts every price.\n"),
    ]


@pytest.mark.parametrize("name", LINE_FILES)
@pytest.mark.parametrize("stride", [1, 4])
def test_following_a_file_as_it_grows_equals_one_import(memory, tmp_path, name, stride):
    rows, path = (SAMPLES / name).read_text().splitlines(True), tmp_path / "chats/s.jsonl"
    path.parent.mkdir()
    (tmp_path / ".project_root").write_text("/gone/shop")  # as Gemini CLI does
    for end in range(stride, len(rows) + stride, stride):
        path.write_text("".join(rows[:end]))
        assert memory.import_paths(path).skipped == 0
    with Memory.open(tmp_path / "once") as once:
        once.import_paths(path)
        assert contents(memory) == contents(once)
