"""After `yesterlog setup`, in the real Claude Code, Codex and OpenCode."""

import re

import pytest

from tests.clients.drivers import KEY
from tests.daemons import eventually, step_texts
from tests.support import files_containing, git, repository
from yesterlog.api import Memory, Settings
from yesterlog.api.ipc import control

pytestmark = pytest.mark.clients

FACTS = {
    "claude-code": "We pin httpx to 0.27 because the proxy breaks on newer ones.",
    "codex": "Always run the migrations with alembic, never by hand.",
    "opencode": "We decided to store prices in the database as whole cents.",
}
RULE = "Never edit the files under vendor/zephyr, because they are generated."
REMARK = "The staging database is on the host marmot-7."


def quoted(request):
    """All that the request quotes from memory."""
    return " ".join(re.findall(r"<yesterlog-memory[ >].*?</yesterlog-memory>", request))


def opened(user):
    return Memory.open(user.home, settings=Settings(embedder="none"))


def record(user, project, *steps):
    with opened(user) as memory:
        memory.record([{"session": "earlier", **step} for step in steps], project=project)
        memory.catch_up(vectors=False)


def assert_search_works(client, project, /, **arguments):
    record(client.user, project, {"role": "tool", "text": REMARK, "tool": {"name": "Read"}})
    search = client.mcp("search", query="staging database host", **arguments)
    remember = client.mcp("remember", text=f"{client.name} can write.", **arguments)
    before, after, last = client.ask(project, "Hello.", search, remember).requests
    assert "marmot-7" not in before
    assert "Scope: project" in after and "marmot-7" in quoted(after)
    assert "Remembered as id" in last  # with nobody there to approve it


def test_a_fact_told_to_one_client_reaches_the_other_two(user, project):
    told = {name: user.clients[name].ask(project, fact).session for name, fact in FACTS.items()}

    for name, client in user.clients.items():
        (request,) = client.ask(project, "Hello.").requests
        for teller in FACTS.keys() - {name}:
            assert FACTS[teller].rstrip(".") in quoted(request), f"from {teller} to {name}"
        # Codex lists a skill's file; the others, its description.
        assert re.search("yesterlog/SKILL.md|Look up and keep project", request), name

    with opened(user) as memory:
        for name, session in told.items():
            steps = memory.thread(session, project=project)
            assert [(s.agent, s.text) for s in steps] == [(name, FACTS[name]), (name, "Done.")]
        assert len(memory.memories(project=project)) == len(FACTS)  # none was learned again
    assert git(project, "status", "--porcelain", "--ignored") == ""
    assert files_containing(user.home, KEY) == []


def test_a_search_over_mcp(client, project):
    assert_search_works(client, project)


def test_a_rule_survives_compaction(client, project):
    run = client.through_compaction(project, f"Tidy up the imports. {RULE}")

    assert "Some work was done" in run.requests[-1]
    assert "vendor/zephyr" in quoted(run.requests[-1])
    with opened(client.user) as memory:
        assert "compaction" in [delivery.occasion for delivery in memory.audit(run.session)]

    (later,) = client.ask(project, "Go on.", session=run.session).requests
    assert "vendor/zephyr" in quoted(later)


def test_a_known_error_brings_its_fix(client, project):
    error = "ModuleNotFoundError: No module named 'quokka'"

    def shell(command, text, exit_code):
        tool = {"name": "Bash", "input": {"command": command}, "exit_code": exit_code}
        return {"role": "tool", "text": text, "tool": tool}

    record(
        client.user,
        project,
        shell("pytest", error, 1),
        shell("pip install quokka-tools", "Successfully installed quokka-tools", 0),
        shell("pytest", "3 passed", 0),
    )
    (project / "check.sh").write_text(f'echo "{error}"; exit 1')
    before, after = client.ask(project, "Hello.", client.shell("sh check.sh")).requests
    assert quoted(after).count("quokka-tools") > quoted(before).count("quokka-tools")


def test_a_first_run_starts_the_daemon_and_is_captured(client, project):
    control.stop(client.user.home)
    try:
        session = client.ask(project, RULE).session
        with opened(client.user) as memory:
            eventually(lambda: len(memory.thread(session, project=project)) == 2)
    finally:
        client.user.start_daemon()


def test_mcp_over_http(user, tmp_path):
    user.yesterlog("setup", "--transport", "http")
    try:
        assert user.yesterlog("doctor")["ok"]
        for client in user.clients.values():
            project = repository(tmp_path / client.name)
            assert_search_works(client, project, project=str(project))
    finally:
        user.yesterlog("setup", "--transport", "stdio")


def test_what_the_harness_mem_profile_returns_is_not_learned_again(user, project):
    record(user, project, {"role": "tool", "text": REMARK, "tool": {"name": "Read"}})
    user.yesterlog("setup", "--profile", "harness-mem")
    try:
        for client in user.clients.values():
            search = client.mcp("harness_mem_search", query="staging database host")
            run = client.ask(project, "Hello.", search)
            assert "marmot-7" in run.requests[-1], client.name
    finally:
        user.yesterlog("setup", "--profile", "default")
    with opened(user) as memory:
        eventually(lambda: sum("marmot-7" in text for text in step_texts(memory, project)) == 4)
        assert [hit.text for hit in memory.recall("marmot-7", project=project).hits] == [REMARK]


def test_after_removal_no_client_knows_of_it(user, project):
    user.yesterlog("remember", RULE, folder=project)
    user.yesterlog("setup", "--remove")
    try:
        for client in user.clients.values():
            (request,) = client.ask(project, "Hello.").requests
            assert not re.search("yesterlog[-_/](memory|_?search|SKILL)|zephyr", request)
    finally:
        user.yesterlog("setup")
