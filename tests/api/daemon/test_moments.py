"""Each moment of a session reaches the agent through its client's hooks."""

import pytest

from tests.daemons import claude, context_of, cursor
from tests.support import git, repository
from yesterlog.events.repository.head import branch_in
from yesterlog.events.sources.shell_reads import files_shown

LESSON = "Amounts in the cart are whole cents."
RULE = "Never push to main."


def read(shop, path, session="s1", **fields):
    call = {"tool_name": "Read", "tool_input": {"file_path": str(shop / path)}}
    return claude("PostToolUse", shop, session, **call, tool_response={"file": "x = 1"}, **fields)


def test_a_files_lesson_comes_once_to_each_agent(memory, live, shop):
    assert live(read(shop, "src/cart.py")) is None
    memory.remember(LESSON, paths=["src/cart.py"])
    subagent = {"agent_id": "a1", "agent_type": "Explore"}

    assert live(read(shop, "src/other.py")) is None
    assert LESSON in context_of(live(read(shop, "src/cart.py", **subagent)))
    assert LESSON in context_of(live(read(shop, "src/cart.py")))
    assert live(read(shop, "src/cart.py")) is None
    assert live(read(shop, "src/cart.py", **subagent)) is None
    assert [told.occasion for told in memory.audit("a1")] == ["file"]


def test_a_forgotten_lesson_stops_coming(memory, live, shop):
    id = memory.remember(LESSON, paths=["src/"])
    assert live(read(shop, "src/cart.py"))
    memory.forget([id])
    assert live(read(shop, "src/cart.py", "s2")) is None


def test_a_file_that_is_read_through_the_shell_brings_its_lesson(memory, live, shop):
    memory.remember(LESSON, paths=["src/cart.py"])
    call = {"tool_input": {"command": "cd src && nl -ba cart.py | sed -n '1,80p'"}}
    codex = claude("PostToolUse", shop, turn_id="t1", tool_name="Bash", tool_response="1", **call)
    assert LESSON in context_of(live(codex))
    assert LESSON in context_of(live(cursor("postToolUse", shop, tool_name="Shell", **call)))


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sed -n '1,80p' a.py 'my b.py' 2>/dev/null", ["a.py", "my b.py"]),
        ("sed -n -e 1p -e 5p a.py; head -n 20 b.py\ntail -5 c.py", ["a.py", "b.py", "c.py"]),
        ("cat a.py > copy.py && git diff | head -20", ["a.py"]),
        ("cat > new.py <<EOF\ncat a.py\nEOF", []),
        ('echo "cat a.py"; cat *.py $FILE', []),
    ],
)
def test_the_files_that_a_command_shows(command, files):
    assert list(files_shown("exec_command", {"cmd": command})) == files


@pytest.mark.parametrize(
    "fields",
    [
        {"session_id": "s1", "agent_id": "child", "agent_type": "Explore"},
        {"session_id": "child", "parent_session_id": "s1", "client": "opencode"},
    ],
)
def test_a_subagent_gets_the_rules_in_a_session_of_its_own(memory, live, shop, fields):
    memory.remember(RULE, kind="convention")
    reply = live(claude("SubagentStart", shop) | fields)
    assert reply["hookSpecificOutput"]["hookEventName"] == "SubagentStart"
    assert RULE in context_of(reply)
    (event,) = memory.events(types=["context.delivered"])
    assert (event.envelope.session, event.envelope.parent_session) == ("child", "s1")


def test_the_branch_is_read_without_git_in_a_worktree_too(tmp_path):
    shop = repository(tmp_path / "shop")
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", "-b", "feature/redis", str(tmp_path / "aside"))
    assert branch_in(shop / "src") == git(shop, "branch", "--show-current").strip()
    assert branch_in(tmp_path / "aside") == "feature/redis"
    git(shop, "checkout", "--detach")
    assert branch_in(shop) is None
