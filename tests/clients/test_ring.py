"""OpenCode 2, Pi, Gemini CLI and Copilot CLI. Starting one is slow, so each run shows much."""

import html

import pytest

from tests.clients import test_learning
from tests.clients.drivers import KEY, Copilot, Gemini, OpenCode2, Pi, User
from tests.clients.model_server import Move
from tests.clients.test_memory_in_clients import REMARK, opened, quoted, record
from tests.daemons import daemon_of, eventually
from tests.support import files_containing, git

pytestmark = pytest.mark.clients

RULES = {
    "pi": "Always run the migrations with alembic, never by hand.",
    "opencode": "We decided to store prices in the database as whole cents.",
    "gemini": "We pin httpx to 0.27 because the proxy breaks on newer ones.",
    "copilot": "Always deploy from the main branch, never from a tag.",
}
ERROR = "ModuleNotFoundError: No module named 'quokka'"
_TASK = {"description": "Look", "prompt": "List the files."}
DELEGATION = {
    "opencode": [Move(tool="subagent", input=_TASK | {"agent": "general"})],
    "copilot": [Move(tool="task", input=_TASK | {"agent_type": "general-purpose", "name": "look"})],
    "gemini": [
        Move(tool="invoke_agent", input={"agent_name": "generalist", "prompt": "List the files."}),
        Move(tool="complete_task", input={"result": {"response": "There are none."}}),
    ],
}


@pytest.fixture(scope="module")
def user(tmp_path_factory, model):
    user = User(tmp_path_factory.mktemp("ring"), model, (Pi, OpenCode2, Gemini, Copilot))
    with daemon_of(user.home):
        assert set(user.yesterlog("setup")["platforms"]) == set(RULES)
        user.start_daemon()
        yield user


def told(request):
    return quoted(html.unescape(request))  # Gemini CLI escapes what a hook adds


def shell(command, text, exit_code):
    tool = {"name": "Bash", "input": {"command": command}, "exit_code": exit_code}
    return {"role": "tool", "text": text, "tool": tool}


def test_a_rule_told_to_each_client_reaches_the_next(user, project):
    install = shell("pip install quokka-tools", "Successfully installed quokka-tools", 0)
    remark = {"role": "tool", "text": REMARK, "tool": {"name": "Read"}}
    record(user, project, shell("pytest", ERROR, 1), install, shell("pytest", "ok", 0), remark)
    guarded = user.yesterlog("remember", "Leave the walrus alone.", folder=project)["id"]
    user.yesterlog("guard", guarded, "--command", "touch walrus", folder=project)

    sessions, previous = {}, "Leave the walrus alone."
    for name, rule in RULES.items():
        client = user.clients[name]
        moves = (
            client.shell(f'echo "{ERROR}"; exit 1'),
            client.shell("touch walrus"),
            client.mcp("search", query="staging database host"),
            *DELEGATION.get(name, ()),
        )
        sessions[name], requests = client.ask(project, rule, *moves)
        first, failed, refused, searched, *later = requests
        assert previous.rstrip(".") in told(first), name
        assert "Look up and keep project" in first, name  # the skill
        assert told(failed).count("quokka-tools") > told(first).count("quokka-tools"), name
        assert "Blocked by a Yesterlog guard" in refused, name
        assert "marmot-7" in told(searched) and "marmot-7" not in refused, name
        if name in ("opencode", "copilot"):
            assert "marmot-7" not in later[0] and previous.rstrip(".") in told(later[0]), name
        previous = rule

    for name in ("pi", "opencode"):
        first, *_, last = user.clients[name].through_compaction(project, "Hello.").requests
        assert previous.rstrip(".") in told(first), name
        assert "Some work was done" in last and "main branch" in told(last), name

    with opened(user) as memory:
        for name, session in sessions.items():
            eventually(lambda id=session: len(memory.thread(id, project=project)) >= 4)
            said = [s for s in memory.thread(session, project=project) if s.role != "tool"]
            assert [(s.agent, s.text) for s in said] == [(name, RULES[name]), (name, "Done.")]
        subagents = (e.envelope for e in memory.events(project=project, types=["step.recorded"]))
        assert {e.agent for e in subagents if e.parent_session} == DELEGATION.keys()
    checks = user.yesterlog("doctor", check=False)["checks"]
    assert [c for c in checks if c["subject"] in RULES and c["status"] != "ok"] == []
    assert git(project, "status", "--porcelain", "--ignored") == ""
    assert files_containing(user.home, KEY) == []


@pytest.mark.parametrize("name", ["pi", "opencode"])
def test_a_client_answers_for_learning(user, name):
    test_learning.test_a_client_answers_with_no_tools_and_leaves_no_session(
        user, user.clients[name]
    )
