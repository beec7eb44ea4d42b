"""A file's lesson, a subagent's rules and a guard's refusal reach the real clients' models."""

import pytest

from tests.clients.model_server import Move
from tests.clients.test_memory_in_clients import RULE, opened, quoted
from tests.daemons import eventually
from yesterlog.events.bodies.sessions import Step

pytestmark = pytest.mark.clients

LESSON = "Amounts in the cart are whole cents."
TASK = "List the callers of total."
_ASKED = {"description": "Find callers", "prompt": TASK}


def delegation(client):
    if client.name == "claude-code":
        asked = _ASKED | {"subagent_type": "general-purpose", "run_in_background": False}
        return [Move(tool="Agent", input=asked)]
    if client.name == "opencode":
        return [Move(tool="task", input=_ASKED | {"subagent_type": "general"})]
    asked = {"task_name": "callers", "message": TASK, "fork_turns": "none"}
    # Codex does not wait for its subagent, and either may take the next move.
    spawn = Move(tool="spawn_agent", input=asked, namespace="collaboration")
    return [spawn, client.shell("sleep 5"), client.shell("true")]


def test_a_files_lesson_comes_with_its_first_read(client, project):
    (project / "cart.py").write_text("total = 0\n")
    client.user.yesterlog("remember", LESSON, "--path", "cart.py", folder=project)
    read = {
        "claude-code": Move(tool="Read", input={"file_path": str(project / "cart.py")}),
        "opencode": Move(tool="read", input={"filePath": str(project / "cart.py")}),
    }.get(client.name) or client.shell("sed -n '1,80p' cart.py")
    before, after = client.ask(project, "Hello.", read).requests
    assert LESSON not in before and LESSON in quoted(after)


def test_a_subagent_gets_the_rules(client, project):
    client.user.yesterlog("remember", RULE, "--kind", "convention", folder=project)
    run = client.ask(project, "Hand the search over.", *delegation(client))
    own = [request for request in run.requests if "Hand the search over." not in request]
    assert TASK in own[0] and RULE in quoted(own[0])
    with opened(client.user) as memory:
        told = memory.events(project=project, types=["context.delivered"])
        assert [e.envelope.parent_session for e in told] == [None, run.session]


def test_a_guard_stops_a_command_and_says_why(client, project):
    id = client.user.yesterlog("remember", RULE, "--path", "vendor/", folder=project)["id"]
    client.user.yesterlog("guard", id, "--command", "^touch .*zephyr", folder=project)
    run = client.ask(project, "Hello.", client.shell("touch zephyr"), client.shell("touch other"))
    before, after, _ = run.requests
    assert RULE not in before and RULE in quoted(after)
    assert not (project / "zephyr").exists() and (project / "other").exists()
    with opened(client.user) as memory:
        assert "refusal" in [delivery.occasion for delivery in memory.audit(run.session)]

        def calls():
            steps = (e.read(Step) for e in memory.events(project=project, types=[Step.TYPE]))
            return {str(step.tool.input): step for step in steps if step.tool}

        eventually(lambda: "other" in str(calls().keys()))
        stopped = [step for given, step in calls().items() if "zephyr" in given]
        assert all(step.tool.outcome == "refused" and RULE not in step.text for step in stopped)
