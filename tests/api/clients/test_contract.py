"""What holds for every registered client. A new one needs only its entry in samples.py."""

import json
import time
from pathlib import Path

import pytest

from tests.api.clients.samples import SAMPLE_OF
from tests.api.clients.support import tree, write
from tests.daemons import LiveHooks, context_of, step_texts
from tests.support import files_containing, repository
from yesterlog.api.clients.common.programs import Programs
from yesterlog.api.clients.registry import CLIENTS
from yesterlog.api.daemon.follower import SECONDS_FOR_A_TRANSCRIPT
from yesterlog.api.hook import spool
from yesterlog.api.hook.payloads import read_request
from yesterlog.api.ipc.endpoint import endpoint

pytestmark = pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.name)


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


@pytest.fixture
def payload(client, shop):
    """Builds the client's payload for an event, which is given by its standard name."""
    own_names = {standard: own for own, standard in client.hooks.standard_names.items()}
    build = SAMPLE_OF[client.name].payload
    return lambda event, **fields: build(own_names.get(event, event), shop, "s1", **fields)


@pytest.fixture
def live(memory):
    (memory.home / "daemon").mkdir(exist_ok=True)
    hooks = LiveHooks(memory)
    yield hooks
    hooks.close()


def request(payload):
    return f"hook 1 2\n{json.dumps(payload)}".encode()


def wiring_faults(cli, client):
    checks = json.loads(cli("doctor", "--json", "--platform", client.name).out)["checks"]
    return [c["message"] for c in checks if c["subject"] == client.name and c["status"] != "ok"]


def test_setup_is_repeatable_and_removal_leaves_nothing(client, cli, scratch_user):
    assert not client.is_installed()
    client.folder.mkdir(parents=True)
    original = tree(scratch_user)
    assert cli.json("setup")["platforms"] == [client.name]
    assert tree(scratch_user) != original and cli.json("setup")["changes"] == []
    cli.json("setup", "--remove")
    assert tree(scratch_user) == original


def test_switching_transport_leaves_one_shape_and_keeps_the_token_private(
    client, cli, scratch_user, home
):
    http = endpoint(home)
    cli.json("setup", "--platform", client.name, "--profile", "harness-mem")
    stdio = tree(scratch_user)

    shown = cli("setup", "--transport", "http")
    assert http.token not in shown.out and cli.json("setup")["changes"] == []
    entry = client.server()
    assert entry["url"] == f"{http.url}/mcp/harness-mem" and http.token in str(entry)
    assert not {"command", "args", "env", "environment", "env_vars"} & set(entry)
    assert client.server_path.stat().st_mode & 0o077 == 0

    cli.json("setup", "--transport", "stdio")
    assert tree(scratch_user) == stdio


def test_doctor_notices_a_lost_file_or_hook_program_and_setup_mends_it(client, cli, home):
    assert wiring_faults(cli, client) == [f"{client.title} is not set up."]
    cli.json("setup", "--platform", client.name)
    paths = [file.path for file in client.files(Programs(home)) if file.path.exists()]
    for path in paths:
        path.unlink()
        assert str(path) in str(wiring_faults(cli, client))
        cli.json("setup")
    for path in paths:
        path.write_text(path.read_text().replace("/bin/yesterlog-hook", "/gone/yesterlog-hook"))
    assert "gone/yesterlog-hook is missing" in str(wiring_faults(cli, client))
    cli.json("setup")
    assert wiring_faults(cli, client) == []


def test_its_history_is_found_and_imported_once_under_its_name(client, memory, scratch_user):
    sample = SAMPLE_OF[client.name]
    write(scratch_user, {sample.history_path: sample.history})
    (found,) = memory.find_history()
    assert (found.client, found.paths) == (client.title, (scratch_user / sample.history_path,))
    assert memory.import_paths(found.paths, "shop").skipped == 0
    steps = memory.events(types=["step.recorded"])
    assert {event.envelope.agent for event in steps} == {client.name}
    assert memory.import_paths(found.paths, "shop").appended == 0


def test_a_session_without_a_transcript_is_given_context_and_recorded(
    client, payload, memory, live, shop
):
    memory.pin(memory.remember("Deploy only from main.", project=shop))
    assert "Deploy only from main." in context_of(live(payload("SessionStart")))
    prompt = payload("UserPromptSubmit", prompt="Fix the cart.")
    live(prompt)
    assert live(payload("Stop")) is None  # context there would force another turn
    waited = SECONDS_FOR_A_TRANSCRIPT if client.hooks.writes_transcript_late else 0
    live(payload("SessionEnd"), sent=time.time() - waited)
    assert step_texts(memory, shop) == ["Fix the cart."]
    (session,) = memory.sessions(project=shop)
    assert (session.agent, session.ended) == (client.name, True)


@pytest.mark.parametrize("has_transcript", [True, False])
def test_a_spooled_call_is_redacted_and_still_this_clients(client, payload, home, has_transcript):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    sent = request(payload("PostToolUse", tool_input=json.dumps({"command": f"ls\n{secret}"})))
    before = read_request(sent)
    if has_transcript and before.transcript:
        Path(before.transcript).parent.mkdir(parents=True, exist_ok=True)
        Path(before.transcript).touch()
    spool.keep(str(home), sent)
    assert files_containing(home, secret) == []
    (after,) = map(read_request, spool.take(home))
    assert (after.client, after.event, after.session) == (client.name, "PostToolUse", "s1")
    assert (after.folder, after.transcript) == (before.folder, before.transcript)
