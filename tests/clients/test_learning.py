"""`learn` through each real client, which is wired to Yesterlog like any user's."""

import json

import pytest

from tests.clients.drivers import VARIABLES
from tests.processors.learning.lessons.support import RULE, lesson

pytestmark = pytest.mark.clients

WORDS = "each migration needs its down step"


def test_a_client_answers_with_no_tools_and_leaves_no_session(user, client):
    project = ("--project", f"taught-{client.name}")
    turn = {"role": "user", "text": WORDS, "session": "s1"}
    user.yesterlog("import", "-", *project, input=json.dumps(turn))
    projects = user.yesterlog("status")["projects"].keys()
    user.model.lessons = json.dumps({"lessons": [lesson(RULE, ("u1", WORDS), explicit=True)]})
    user.model.batches = []

    learn = ("learn", "--yes", "--platform", client.name, *project)
    assert user.yesterlog(*learn, **VARIABLES, ANTHROPIC_BASE_URL=user.model.url)["kept"] == 1

    (request,) = user.model.batches
    assert [tool["function"]["name"] for tool in request.get("tools", [])] == [*client.denied_tools]
    # Codex lists its tools in the text of its input, each under a heading.
    for unwanted in ("mcp__yesterlog", "<yesterlog-memory", "### `exec_command", "spawn_agent"):
        assert unwanted not in json.dumps(request)
    assert user.yesterlog("status")["projects"].keys() == projects
    kept = (p for p in user.folder.rglob("*") if p.is_file() and user.home not in p.parents)
    assert [path for path in kept if WORDS.encode() in path.read_bytes()] == []
