import json
import os
import pty
import subprocess
import sys
import tomllib

import pytest

from tests.api.clients.support import ALL, edit, hook_commands, tree, write
from tests.daemons import context_of, cursor, daemon_of, eventually
from tests.support import ROOT, files_containing, repository
from yesterlog.api.clients.claude_code import ClaudeCode
from yesterlog.api.clients.common import config_io
from yesterlog.api.clients.common.config_io import read_data
from yesterlog.api.clients.cursor import Cursor
from yesterlog.api.ipc.endpoint import endpoint

KEY = "sk-" + "dummy0123456789"
SETTINGS, CODEX = ".claude/settings.json", ".codex/config.toml"
LIVED_IN = {
    SETTINGS: """{
    // my own
    "env": {"KEY": "<key>", "URL": "https://example.com/*x*/"},
    "permissions": { "allow": ["Bash(ls)"], "deny": [] },
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "notify 'yesterlog-hook'"}]} // ping
        ],
        "PreCompact": [ ], /* unused */
    },
}""".replace("<key>", KEY),
    ".claude.json": '{"numStartups":3,"mcpServers":{"db":{"command":"db"}},"name":"Zoë"}',
    CODEX: """model = "x"  # mine

[mcp_servers.db]
command = 'db'

# about profiles
[profiles.fast]
note = \"\"\"
a long one\"\"\"""",
    ".codex/hooks.json": '{\n\t"hooks": {\n\t\t// none yet\n\t}\n}\n',
    ".config/opencode/opencode.jsonc": '// top\n{\n  "theme": "dark", // mine \n}\n',
    ".cursor/hooks.json": '{"version": 1, "hooks": {"postToolUse": [{"command": "./audit"}]}}\n',
    ".cursor/mcp.json": "{ }",
}
SAVED_AS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_twice_leaves_one_entry_and_removal_gives_back_the_bytes(cli, scratch_user, saved_as):
    write(scratch_user, {name: SAVED_AS[saved_as](text) for name, text in LIVED_IN.items()})
    (scratch_user / SETTINGS).chmod(0o640)
    original = tree(scratch_user)

    first = cli("setup")
    installed = tree(scratch_user)
    assert cli.json("setup")["changes"] == []
    assert tree(scratch_user) == installed

    theirs, ours = hook_commands(scratch_user / SETTINGS, "Stop")
    assert theirs == "notify 'yesterlog-hook'" and ours.endswith("/yesterlog-hook")
    allowed = read_data(scratch_user / SETTINGS)["permissions"]["allow"]
    assert allowed == ["Bash(ls)", "mcp__yesterlog"]
    for name in LIVED_IN:
        (before, old_mode), (after, mode) = original[name], installed[name]
        remaining = iter(after)
        assert all(byte in remaining for byte in before) and mode == old_mode and after != before
        if b"\r" in before:
            assert after.count(b"\r\n") == after.count(b"\n")
    assert KEY not in first.out and files_containing(scratch_user / "home", KEY) == []

    assert cli("setup", "--remove").status == 0
    assert tree(scratch_user) == original


@pytest.mark.parametrize("text", [None, "", "\n", "{}", "{\n}\n", "// nothing yet"])
def test_what_only_setup_made_is_removed(cli, scratch_user, text):
    if text is not None:
        write(scratch_user, {SETTINGS: text, ".cursor/hooks.json": text, CODEX: "# nothing yet"})
    original = tree(scratch_user)
    cli.json("setup", *ALL)
    assert read_data(scratch_user / ".cursor/hooks.json")["version"] == 1
    cli.json("setup", "--remove")
    assert tree(scratch_user) == original


def test_removal_keeps_the_edits_made_in_between(cli, scratch_user):
    write(scratch_user, LIVED_IN)
    cli.json("setup")
    edits = {SETTINGS: ('"deny": []', '"deny": ["Bash(rm)"]'), ".claude.json": (":3,", ":4,")}
    for name, (old, new) in edits.items():
        edit(scratch_user / name, old, new)
    later = '\n# added later\n[projects."/shop"]\ntrust_level = "trusted"\n'
    (scratch_user / CODEX).write_text((scratch_user / CODEX).read_text() + later)
    skill = scratch_user / ".codex/skills/yesterlog/SKILL.md"
    skill.write_text("my own words")

    cli.json("setup", "--remove")

    for name, (old, new) in edits.items():
        assert (scratch_user / name).read_text() == LIVED_IN[name].replace(old, new)
    assert (scratch_user / CODEX).read_text() == LIVED_IN[CODEX] + later
    assert skill.read_text() == "my own words"


def test_a_handler_that_the_user_put_beside_ours_stays(cli, scratch_user):
    cli.json("setup", "--platform", "claude")
    settings = read_data(scratch_user / SETTINGS)
    theirs = {"type": "command", "command": "say done"}
    settings["hooks"]["Stop"][0]["hooks"].append(theirs)
    write(scratch_user, {SETTINGS: json.dumps(settings)})
    assert cli.json("setup")["changes"] == []
    cli.json("setup", "--remove")
    assert read_data(scratch_user / SETTINGS) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}


def test_entries_of_an_older_install_are_replaced_where_they_stand(cli, scratch_user):
    def group(command):
        return {"hooks": [{"type": "command", "command": command}]}

    old = group("'/old venv/python3' '/old venv/yesterlog-hook'")
    hooks = {"Stop": [old, group("theirs"), old], "PostCompact": [old]}
    write(scratch_user, {".codex/hooks.json": json.dumps({"hooks": hooks})})
    cli.json("setup")
    ours, theirs = hook_commands(scratch_user / ".codex/hooks.json", "Stop")
    assert theirs == "theirs" and "old venv" not in ours
    assert not read_data(scratch_user / ".codex/hooks.json")["hooks"].get("PostCompact")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".cursor/mcp.json", '{"a": 1\n "b": 2}', "line 2"),
        (".cursor/mcp.json", '{"a": 1} /* open', "Extra data"),
        (".cursor/mcp.json", "[]", "does not hold an object"),
        (".cursor/mcp.json", "[" * 5000, "recursion"),
        (".cursor/mcp.json", "{}".encode("utf-16"), "utf-8"),
        (".cursor/hooks.json", '{"hooks": {"sessionEnd": {}}}', "`hooks.sessionEnd` is not a list"),
        (CODEX, "model = ", "Invalid value"),
        (CODEX, "mcp_servers = 3", "`mcp_servers` is not a table"),
    ],
    ids=range(8),
)
def test_a_file_that_does_not_parse_stops_everything(cli, scratch_user, name, text, cause):
    write(scratch_user, LIVED_IN | {name: text})
    original = tree(scratch_user)
    status, _, message = cli("setup", "--transport", "http")
    assert status == 1 and name in message and cause in message
    assert tree(scratch_user) == original


def test_a_read_only_file_stops_everything(cli, scratch_user):
    write(scratch_user, LIVED_IN)
    (scratch_user / ".cursor/mcp.json").chmod(0o444)
    original = tree(scratch_user)
    assert "read-only" in cli("setup").err
    assert tree(scratch_user) == original


def test_a_full_disk_part_way_undoes_the_rest(cli, scratch_user, monkeypatch):
    write(scratch_user, LIVED_IN)
    original, replace = tree(scratch_user), os.replace

    def fail_late(source, target):
        if target.name == "mcp.json":
            raise OSError("No space left on device")
        replace(source, target)

    monkeypatch.setattr(config_io.os, "replace", fail_late)
    assert cli("setup").status == 1
    assert tree(scratch_user) == original


def test_removal_gives_back_the_modes_that_a_token_had_made_private(cli, scratch_user, home):
    endpoint(home)
    write(scratch_user, LIVED_IN)
    original = tree(scratch_user)
    cli.json("setup", "--transport", "http")
    assert (scratch_user / CODEX).stat().st_mode & 0o077 == 0
    cli.json("setup", "--remove")
    assert tree(scratch_user) == original


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { db = { command = "db" } }\n',
        'mcp_servers.db.command = "db"\nmodel = "x"\n',
        '[mcp_servers]\ndb = { command = "db" }\nyesterlog = { command = "old" }\n',
        '[mcp_servers."yesterlog"]\nargs = [\n  "mcp",\n]\n[mcp_servers.db]\ncommand = "db"\n'
        '[mcp_servers.yesterlog.env]\nA = "b"\n',
    ],
)
def test_any_layout_of_toml(cli, scratch_user, text):
    write(scratch_user, {CODEX: text})
    cli.json("setup")
    servers = tomllib.loads((scratch_user / CODEX).read_text())["mcp_servers"]
    assert servers["db"] == {"command": "db"} and list(servers["yesterlog"]["env"]) != ["A"]
    cli.json("setup", "--remove")
    assert read_data(scratch_user / CODEX)["mcp_servers"] == {"db": {"command": "db"}}
    assert "yesterlog" in text or (scratch_user / CODEX).read_text() == text


def test_a_linked_dotfile_stays_a_link(cli, scratch_user):
    write(scratch_user, {"dotfiles/claude.json": LIVED_IN[SETTINGS], ".claude/other": ""})
    (scratch_user / SETTINGS).symlink_to("../dotfiles/claude.json")
    original = tree(scratch_user)
    cli.json("setup")
    assert (scratch_user / SETTINGS).is_symlink()
    assert len(hook_commands(scratch_user / "dotfiles/claude.json", "Stop")) == 2
    cli.json("setup", "--remove")
    assert (scratch_user / SETTINGS).is_symlink() and tree(scratch_user) == original


def test_clients_are_found_where_their_variables_put_them(cli, scratch_user, monkeypatch):
    assert "--platform" in cli("setup").err
    assert cli("setup", "--platform", "vim").status == 2
    for variable, name in [
        ("CLAUDE_CONFIG_DIR", "a"),
        ("CODEX_HOME", "b"),
        ("XDG_CONFIG_HOME", "c"),
    ]:
        monkeypatch.setenv(variable, str(scratch_user / name))
    write(scratch_user, {"a/x": "", "b/x": "", "c/opencode/x": ""})
    assert cli.json("setup")["platforms"] == ["claude-code", "codex", "opencode"]
    assert {"a/.claude.json", "b/hooks.json", "c/opencode/opencode.json"} < set(tree(scratch_user))
    assert not list(scratch_user.glob(".*"))


def test_a_dry_run_shows_the_changes_and_makes_none(cli, scratch_user):
    write(scratch_user, LIVED_IN)
    original = tree(scratch_user)
    shown = cli("setup", "--dry-run", "--transport", "http").out
    assert all(name in shown for name in LIVED_IN) and "+ permissions.allow" in shown
    assert tree(scratch_user) == original


@pytest.mark.parametrize(("answer", "status"), [(b"n\n", 1), (b"y\n", 0)])
def test_on_a_terminal_it_asks(program, scratch_user, answer, status):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = program("setup", "--platform", "codex", stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert done.returncode == status and b"Change 3 files?" in done.stderr
    assert (scratch_user / CODEX).exists() == (status == 0) == (b"/hooks`" in done.stdout)
    assert files_containing(scratch_user, "trusted_hash") == []


def test_cursors_commands_work_with_awkward_paths(cli, scratch_user, monkeypatch):
    home, python = scratch_user / "it's my $home", scratch_user / "my env"
    python.symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(python / "bin" / "python"))
    monkeypatch.setenv("YESTERLOG_HOME", str(home))
    cli.json("setup", "--platform", "cursor")
    monkeypatch.delenv("YESTERLOG_HOME")
    shop, hooks = repository(scratch_user / "shop"), scratch_user / ".cursor/hooks.json"

    def send(event, session, **fields):
        (command,) = hook_commands(hooks, event)
        payload = json.dumps(cursor(event, shop, session, **fields)).encode()
        reply = subprocess.check_output(command, shell=True, input=payload)
        return context_of(json.loads(reply) if reply else None)

    with daemon_of(home):
        send("beforeSubmitPrompt", "c1", prompt="Always run the migrations with alembic.")
        eventually(lambda: "alembic" in send("sessionStart", "c2"))
    assert tuple(read_data(hooks)["hooks"]) == Cursor.hooks.events
    server = read_data(scratch_user / ".cursor/mcp.json")["mcpServers"]["yesterlog"]
    assert (server["command"], server["env"]) == (sys.executable, {"YESTERLOG_HOME": str(home)})


def test_the_marketplaces_plugin_matches_what_setup_installs(cli, scratch_user):
    cli.json("setup", "--platform", "claude-code")
    plugin, skill = ROOT / "deploy" / "plugin", "skills/yesterlog/SKILL.md"
    assert tuple(read_data(plugin / "hooks/hooks.json")["hooks"]) == ClaudeCode.hooks.events
    assert (plugin / skill).read_text() == (scratch_user / ".claude" / skill).read_text()
    version = read_data(ROOT / "pyproject.toml")["project"]["version"]
    assert read_data(plugin / ".claude-plugin/plugin.json")["version"] == version
