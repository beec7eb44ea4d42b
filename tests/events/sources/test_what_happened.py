import json

import msgspec
import pytest

from tests.events.sources.support import (
    answer,
    claude,
    codex,
    codex_turn,
    steps,
    stored,
    texts,
    use,
    write,
)
from yesterlog.api.hook.payloads import read_request
from yesterlog.api.hook.session_folders import SessionFolders
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.repository.layout import Layout

STARTED = "Command running in background with ID: b1. Output is being written to: /tmp/b1"
ENDED = (
    "<task-notification>\n<task-id>b1</task-id>\n<status>completed</status>\n"
    '<summary>Background command "tests" completed (exit code 0)</summary>\n</task-notification>'
)


@pytest.mark.parametrize(
    ("text", "fields", "outcome"),
    [
        ("ok", {"exit_code": 0}, "passed"),
        ("Exit code 1\nUser denied", {"exit_code": 1}, "failed"),
        ("The user doesn't want to proceed with this tool use.", {"failed": True}, "refused"),
        ("Hook PreToolUse:Bash denied this tool", {"failed": True}, "refused"),
        (STARTED, {}, "unfinished"),
        ("Exit code 143\nCommand timed out after 2m 0s", {"exit_code": 143}, "unfinished"),
        ("[no result was recorded]", {"failed": True}, "unfinished"),
    ],
)
def test_a_step_that_was_stored_without_a_status_has_its_outcome(text, fields, outcome):
    body = json.dumps({"role": "tool", "text": text, "tool": {"name": "Bash", **fields}})
    tool = msgspec.json.decode(body, type=Step).tool
    assert (tool.outcome, tool.ok) == (outcome, outcome == "passed")


def test_a_background_command_proves_a_fix_only_when_it_has_ended(memory, tmp_path):
    rows = [
        use(1, "a", command="pytest"),
        answer(2, "a", "Exit code 1\nKeyError: 'price'", is_error=True),
        use(3, "b", "Edit", file_path="/gone/shop/cart.py", old_string="a", new_string="b"),
        answer(4, "b", "done"),
        *(use(5, "c", command="pytest"), answer(6, "c", STARTED)),
    ]
    for more, fixes in [([], 0), ([claude(7, "user", ENDED)], 1)]:
        memory.import_paths([write(tmp_path / "s.jsonl", rows + more)], "shop")
        memory.extract()
        assert sum(m.kind == "fix" for m in memory.memories(project="shop")) == fixes
    *_, start, end = stored(memory)
    assert end.envelope.causes == (start.envelope.id,)
    assert end.read(Step).tool.input == {"command": "pytest"}


def test_a_codex_command_is_joined_to_the_poll_that_saw_it_end(memory, tmp_path):
    running = "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"
    poll = {"name": "write_stdin", "arguments": '{"session_id": 7}', "call_id": "p"}
    ended = "Chunk ID: 2\nProcess exited with code 1\nOutput:\n1 failed"
    rows = [
        *codex_turn(1, "test", ("c", "pytest", running)),
        codex("response_item", type="function_call", **poll),
        codex("response_item", type="function_call_output", call_id="p", output=ended),
    ]
    memory.import_paths([write(tmp_path / "s.jsonl", rows)], "shop")
    runs = [s for s in steps(memory, "tool") if s.tool.input == {"cmd": "pytest"}]
    assert [(s.tool.outcome, s.text) for s in runs] == [("unfinished", ""), ("failed", "1 failed")]


def test_a_patch_that_a_codex_script_applied_is_a_step(memory, tmp_path):
    changes = {"/gone/shop/cart.py": {"type": "update", "unified_diff": "@@\n-a\n+b\n"}}
    rows = [
        codex("session_meta", id="t", cwd="/gone/shop"),
        codex("response_item", type="custom_tool_call", name="exec", input="…", call_id="s"),
        codex("event_msg", type="patch_apply_end", call_id="exec-1", changes=changes),
        codex("response_item", type="custom_tool_call_output", call_id="s", output=""),
    ]
    memory.import_paths([write(tmp_path / "s.jsonl", rows)], "shop")
    patch, script = stored(memory)
    assert (patch.read(Step).tool.files, patch.read(Step).tool.input) == (("cart.py",), changes)
    assert patch.envelope.causes == (script.envelope.id,)


def test_a_side_file_is_read_only_from_the_sessions_own_folder(memory, tmp_path):
    folder = tmp_path / "s1" / "tool-results"
    folder.mkdir(parents=True)
    (folder / "big.txt").write_text("all of it")
    (tmp_path / "other.txt").write_text("not the session's")
    (folder / "link.txt").symlink_to(tmp_path / "other.txt")
    names = ["/old/laptop/big.txt", tmp_path / "other.txt", folder / "link.txt"]
    notes = [f"<persisted-output>\nOutput too large. Full output saved to: {n}\n" for n in names]
    rows = [
        row for n, note in enumerate(notes) for row in (use(n, f"c{n}"), answer(n, f"c{n}", note))
    ]
    memory.import_paths([write(tmp_path / "s1.jsonl", rows)], "shop")
    assert texts(memory) == ["all of it", *notes[1:]]


@pytest.mark.parametrize(
    ("folder", "path", "relative"),
    [
        ("/gone/dev/shop", "/gone/dev/shop/web/a.py", "web/a.py"),
        ("/gone/dev/shop/web", "/gone/dev/shop/web/a.py", "web/a.py"),
        ("/gone/dev/shop/web", "../b.py", "b.py"),
        ("/gone/dev/shop", "/gone/dev/shop/.claude/worktrees/x/a.py", "a.py"),
        ("/gone/dev/shop/.claude/worktrees/x", "/gone/dev/shop/a.py", "a.py"),
        ("/gone/dev/shop", "/gone/dev/shop-api/a.py", "/gone/dev/shop-api/a.py"),
        ("C:\\dev\\shop", "c:\\dev\\shop\\web\\a.py", "web/a.py"),
        (None, "/gone/dev/shop/web/a.py", "web/a.py"),
    ],
)
def test_a_file_is_named_from_the_top_of_the_repository(tmp_path, folder, path, relative):
    write(tmp_path / "web" / "a.py", [])
    assert Layout(folder, tmp_path).relative(path) == relative


def test_a_worktree_that_the_session_added_is_the_same_repository(memory, tmp_path):
    rows = [
        *(use(1, "a", command="git worktree add -b fix ../fix"), answer(2, "a", "")),
        *(use(3, "b", "Read", file_path="/gone/fix/cart.py"), answer(4, "b", "")),
    ]
    memory.import_paths([write(tmp_path / "s.jsonl", rows)], "shop")
    read = steps(memory)[-1].tool
    assert (read.files, read.input) == (("cart.py",), {"file_path": "/gone/fix/cart.py"})


def test_a_subagent_is_in_the_project_where_its_parent_began(memory, tmp_path):
    write(tmp_path / "s1.jsonl", [claude(1, "user", "Go")])
    row = claude(2, "user", "Look", cwd="/gone/other", isSidechain=True, agentId="a")
    memory.import_paths([write(tmp_path / "s1" / "subagents" / "agent-a.jsonl", [row])])
    assert [e.envelope.project for e in stored(memory)] == ["/gone/shop"]


def folders_of(memory, common, *payloads):
    folders = SessionFolders(memory.events)
    requests = (b"hook 1 2\n" + json.dumps(common | payload).encode() for payload in payloads)
    return [folders.placed(read_request(request)).folder for request in requests]


def test_a_hooks_project_does_not_follow_cd(memory):
    common = {"session_id": "s", "hook_event_name": "UserPromptSubmit"}
    assert folders_of(memory, common, {"cwd": "/shop"}, {"cwd": "/other"}) == ["/shop", "/shop"]


def test_of_cursors_roots_the_one_in_use_is_the_project(memory):
    common = {
        "conversation_id": "s",
        "hook_event_name": "postToolUse",
        "workspace_roots": ["/a", "/b"],
    }
    edit = {"tool_input": {"file_path": "/b/cart.py"}}
    assert folders_of(memory, common, {}, edit, {}) == ["/a", "/b", "/b"]
