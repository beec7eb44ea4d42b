import pytest

from tests.events.sources.support import SAMPLES, answer, claude, steps, stored, texts, use, write
from tests.support import day, repository
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted, Step

MAIN = "364ee377-c120-4a30-80b4-b1d9b4946d89"


def test_a_call_and_its_result_are_one_step(memory):
    memory.import_paths(SAMPLES / "claude-code/main.jsonl")
    read, failing, edit, passing, *_ = tools = steps(memory, "tool")
    assert len({step.ref for step in tools}) == len(tools) == 8
    assert read.tool.files == edit.tool.files == ("cart.py",)
    assert (failing.tool.exit_code, failing.tool.failed) == (1, True)
    assert failing.tool.input["command"] == "python3 test_cart.py"
    assert (passing.text, passing.tool.exit_code) == ("1 passed", 0)
    envelope = stored(memory)[0].envelope
    assert (envelope.session, envelope.branch, envelope.agent) == (MAIN, "main", "claude-code")
    assert envelope.at.isoformat() == "2026-12-25T05:24:32.385000+00:00"


def test_a_fork_adds_only_its_own_steps_and_a_subagent_has_no_user(memory):
    memory.import_paths(SAMPLES / "claude-code")
    prompts = {
        e.read(Step).text: e.envelope.session for e in stored(memory) if e.envelope.origin == "user"
    }
    assert prompts.pop("Try another approach.") != MAIN
    assert prompts == dict.fromkeys(
        ["Fix the cart total bug.", "What changed?", "Anything left?"], MAIN
    )
    assert len(steps(memory, "tool")) == 9
    _, subagent, fork = stored(memory, SessionStarted.TYPE)
    assert subagent.envelope.parent_session == fork.read(SessionStarted).forked_from == MAIN
    (compaction,) = stored(memory, SessionCompacted.TYPE)
    assert "ignored quantity" in compaction.read(SessionCompacted).summary


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Skill text", {"isMeta": True}),
        ("Recap", {"isCompactSummary": True}),
        ("Finished", {"promptSource": "system"}),
        ("Find the callers", {"isSidechain": True}),
        ("<task-notification>\n<status>done</status>\n</task-notification>", {}),
        ("<command-name>/model</command-name>\n  <command-args>opus</command-args>", {}),
        ("<local-command-stdout>Set model</local-command-stdout>", {}),
        ("<bash-stdout>ok</bash-stdout><bash-stderr></bash-stderr>", {}),
        ("[Request interrupted by user for tool use]", {}),
        ("Stop hook feedback:\nrun the tests", {}),
        ("<yesterlog-memory>We pin httpx.</yesterlog-memory>", {}),
    ],
)
def test_machine_made_rows_are_not_the_users_words(memory, tmp_path, text, fields):
    rows = [claude(1, "user", text, **fields), claude(2, "user", "typed")]
    memory.import_paths(write(tmp_path / "s.jsonl", rows))
    assert texts(memory, "user") == ["typed"]
    assert [event.envelope.origin for event in memory.events()].count("user") == 1


def test_typed_words_are_kept_without_what_was_added_to_them(memory, tmp_path):
    command = "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
    queued = {"type": "queued_command", "prompt": "also lint", "commandMode": "prompt"}
    rows = [
        claude(1, "user", "<system-reminder>Be brief.</system-reminder>\nWhy is <b> bold?"),
        claude(2, "user", f"{command}<command-args>the cart</command-args>"),
        {**claude(3, "attachment", None), "attachment": queued},
        claude(4, "user", "What does the <skill> tag do?"),
        {"type": "of-the-future", "message": [1], "cwd": {}},
    ]
    assert memory.import_paths(write(tmp_path / "s.jsonl", rows)).skipped == 0
    assert texts(memory) == [
        "Why is <b> bold?",
        "/fix the cart",
        "also lint",
        "What does the <skill> tag do?",
    ]


@pytest.mark.parametrize(
    ("name", "given", "origin"),
    [
        ("mcp__yesterlog__recall", {}, "yesterlog"),
        ("mcp__plugin_yesterlog_yesterlog__recall", {}, "yesterlog"),
        ("mcp__harness__harness_mem_search", {}, "yesterlog"),
        ("Bash", {"command": "yesterlog recall httpx"}, "yesterlog"),
        ("Bash", {"command": "ls yesterlog"}, "tool"),
    ],
)
def test_our_own_answers_are_marked_as_ours(memory, tmp_path, name, given, origin):
    rows = [use(1, "a", name, **given), answer(2, "a", "We pin httpx.")]
    memory.import_paths(write(tmp_path / "s.jsonl", rows))
    assert [event.envelope.origin for event in stored(memory)] == [origin]


def test_a_call_id_may_repeat_and_a_result_may_come_first(memory, tmp_path):
    rows = [
        use(1, "call_0"),
        answer(2, "call_0", "one"),
        use(3, "call_0"),
        answer(4, "call_0", "two"),
    ]
    rows += [answer(6, "b", "early"), use(5, "b", "Read", file_path="a.py")]
    memory.import_paths(write(tmp_path / "s.jsonl", rows))
    found = [(step.text, step.tool.name) for step in steps(memory)]
    assert found == [("one", "Bash"), ("two", "Bash"), ("early", "Read")]


def test_a_session_stays_in_the_project_where_it_began(memory, tmp_path):
    shop = repository(tmp_path / "shop", "git@example.com:team/shop.git")
    rows = [claude(1, "user", "one", cwd=str(shop)), claude(2, "user", "two", cwd="/tmp")]
    for count in (1, 2):
        memory.import_paths(write(tmp_path / "s.jsonl", rows[:count]))
    found = [(event.envelope.project, event.envelope.at) for event in stored(memory)]
    assert found == [("example.com/team/shop", day(1)), ("example.com/team/shop", day(2))]


def test_a_relative_folder_is_a_name_wherever_the_import_runs(memory, tmp_path):
    memory.import_paths(write(tmp_path / "s.jsonl", [claude(1, "user", "one", cwd="./bench")]))
    assert stored(memory)[0].envelope.project == "./bench"
