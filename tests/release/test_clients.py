"""What a release's `setup` and installer left on a machine still works after an upgrade."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
import uuid

import pytest

from tests.release.support import (
    ALL_CLIENTS,
    BIN,
    CLIENTS,
    User,
    eventually,
    frozen,
    frozen_path,
    http,
)
from yesterlog.api import Memory

RULE = "Deploy on Tuesdays."


@pytest.fixture(params=["usual", "other-home", "http"])
def setup(request, release):
    return frozen(release, f"setup-{request.param}")


@pytest.fixture
def wired(setup, scratch_user):
    """A user whose clients the release has set up."""
    user, files = User(scratch_user, setup["home"]), setup["files"]
    for placeholder, value in user.placeholders(*user.set_endpoint()).items():
        files = {name: text.replace(placeholder, value) for name, text in files.items()}
    user.write(files)
    return user


def hook_commands(files):
    """Each client's commands that run our hook, by event."""

    def ours(name):
        return {
            event: [
                handler["command"]
                for group in groups
                for handler in group.get("hooks", [group])
                if "yesterlog" in handler["command"]
            ]
            for event, groups in json.loads(files[name])["hooks"].items()
        }

    return {
        "claude-code": ours(".claude/settings.json"),
        "codex": ours(".codex/hooks.json"),
        "cursor": ours(".cursor/hooks.json"),
    }


def servers(files):
    return [
        json.loads(files[".claude.json"])["mcpServers"],
        tomllib.loads(files[".codex/config.toml"])["mcp_servers"],
        json.loads(files[".config/opencode/opencode.json"])["mcp"],
        json.loads(files[".cursor/mcp.json"])["mcpServers"],
    ]


def pin_rule(user):
    with Memory.open(user.home) as memory:
        memory.pin(memory.remember(RULE, project=user.work))


def start_session(user, command, client="claude-code", **variables):
    """The context that a hook gives a new session, from where that client looks for it."""
    session, folder = str(uuid.uuid4()), str(user.work)
    payload = {"hook_event_name": "SessionStart", "session_id": session, "cwd": folder}
    if client == "opencode":
        payload["client"] = client
    if client == "cursor":
        payload = {
            "hook_event_name": "sessionStart",
            "conversation_id": session,
            "workspace_roots": [folder],
        }
    output = user.run(command, json.dumps(payload), user.client_env | variables)
    if not output:  # a hook gives up quickly on a busy machine, so callers try again
        return ""
    reply = json.loads(output)
    if client == "cursor":
        return reply["additional_context"]
    return reply["hookSpecificOutput"]["additionalContext"]


def tools_of(user, server):
    if "url" in server:
        url = server["url"].replace("${workspaceFolder}", str(user.work))
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        return http(url, server.get("headers") or server["http_headers"], request)["result"][
            "tools"
        ]
    command = server["command"]
    words = [command, *server["args"]] if isinstance(command, str) else command
    words = [word.replace("${workspaceFolder}", str(user.work)) for word in words]
    variables = server.get("env") or server.get("environment") or {}
    return user.mcp_tools(words, user.client_env | variables)


def test_its_commands_answer(release, setup, wired):
    files = wired.client_files()
    plugin = re.search(r"COMMAND = (\[.*\])", files[".config/opencode/plugins/yesterlog.js"])
    hooks = {("opencode", shlex.join(json.loads(plugin[1])))} | {
        (client, command)
        for client, events in hook_commands(files).items()
        for commands in events.values()
        for command in commands
    }
    tools = {name for name in frozen(release, "tools") if name.startswith(f"{setup['profile']} ")}
    tools = {name.split()[1].partition(".")[0] for name in tools}
    pin_rule(wired)
    with wired.daemon():
        for client, command in hooks:
            assert RULE in eventually(
                lambda w=command, c=client: start_session(wired, shlex.split(w), c)
            )
        for named in servers(files):
            assert tools <= {tool["name"] for tool in tools_of(wired, named["yesterlog"])}


def test_doctor_recognises_it(wired):
    checks = wired.cli("doctor", *ALL_CLIENTS, check=False)["checks"]
    checks = [check for check in checks if check["subject"] in CLIENTS]
    assert {check["subject"] for check in checks} == set(CLIENTS)
    # A warning that `setup` would now write something newer is fine.
    assert [check for check in checks if check["status"] == "fault"] == []


def test_setup_again_adds_no_duplicate(setup, wired):
    wired.cli("setup", *ALL_CLIENTS)
    files = wired.client_files()
    for client, events in hook_commands(files).items():
        assert max(map(len, events.values())) == 1, client
    assert [list(named) for named in servers(files)] == [["yesterlog"]] * len(CLIENTS)
    allowed = json.loads(files[".claude/settings.json"])["permissions"]["allow"]
    assert len(allowed) == len(set(allowed))
    assert len([name for name in files if "opencode/plugin" in name]) == 1
    wired.cli("setup", "--remove", *ALL_CLIENTS)
    assert wired.client_files() == setup["before"]


def test_remove_gives_back_the_users_files(setup, wired):
    wired.cli("setup", "--remove", *ALL_CLIENTS)
    assert wired.client_files() == setup["before"]


def test_variables_say_where_settings_are(user):
    names = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME")
    user.cli("setup", *ALL_CLIENTS, env=user.env | {n: str(user.folder / n) for n in names})
    assert {name.partition("/")[0] for name in user.client_files()} == {*names, ".cursor"}


def test_the_installed_hook_starts_a_daemon_and_talks_to_it(release, user):
    hook = [sys.executable, frozen_path(release, "yesterlog-hook")]
    pin_rule(user)
    try:
        start_session(user, hook)
        eventually(lambda: user.cli("serve", "--status", check=False))
        assert RULE in eventually(lambda: start_session(user, hook))
    finally:
        user.cli("stop")


def test_a_running_mcp_server_can_start_the_new_daemon(user):
    hook = [BIN / "yesterlog-hook"]
    pin_rule(user)
    command = [sys.executable, "-P", "-m", "yesterlog.api.server", "2"]
    with subprocess.Popen(command, env=user.env, cwd=user.home) as daemon:
        try:
            report = eventually(lambda: user.cli("serve", "--status", check=False))
            assert report["pid"] == daemon.pid
            assert RULE in eventually(lambda: start_session(user, hook))
            assert start_session(user, hook, YESTERLOG_HOOKS="off") == ""
        finally:
            daemon.terminate()
