import json
import sys

import apsw
import pytest

from tests.api.clients.support import ALL, edit, write
from tests.daemons import daemon_of
from tests.scripted_model import ScriptedModel
from tests.support import step
from yesterlog.api import Memory
from yesterlog.api.ipc import control, files
from yesterlog.api.ipc.endpoint import endpoint
from yesterlog.projections.vector import projection as vector

PLUGIN = ".config/opencode/plugins/yesterlog.js"


@pytest.fixture
def doctor(cli):
    """What is not well, as "status subject: message". Each must come with a fix."""

    def run(*arguments):
        status, out, _ = cli("doctor", "--json", *arguments)
        report = json.loads(out)
        unwell = [check for check in report["checks"] if check["status"] != "ok"]
        assert all(check["fix"] for check in unwell)
        assert status == (not report["ok"]) == any(check["status"] == "fault" for check in unwell)
        return "\n".join("{status} {subject}: {message}".format(**check) for check in unwell)

    return run


@pytest.fixture
def wired(cli):
    cli.json("setup", "--platform", "claude-code,opencode,cursor")


def test_all_is_well_after_setup(wired, doctor, cli):
    assert doctor() == ""
    assert "Set up by `yesterlog setup`" in cli("doctor").out


def test_a_client_left_out_is_a_fault_only_if_named_or_if_all_are(doctor, cli, scratch_user):
    write(scratch_user, {".codex/x": "", ".cursor/x": ""})
    assert doctor().count("fault") == 2
    cli.json("setup", "--platform", "cursor")
    assert doctor() == "warning codex: Codex is not set up."
    assert doctor("--platform", "codex") == "fault codex: Codex is not set up."


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        (".claude/settings.json", '"Stop"', '"Stopped"', "lacks our entry in hooks.Stop."),
        (".claude/settings.json", "mcp__yesterlog", "x", "lacks our entry in permissions.allow"),
        (".claude.json", "/bin/yesterlog", "/gone/yesterlog", "gone/yesterlog is missing"),
        (".cursor/mcp.json", '/home"', '/elsewhere"', "It uses the home"),
        (".cursor/mcp.json", '"command"', '"comand"', "it names no program"),
        (".config/opencode/opencode.json", '"type"', '"enabled": false, "type"', "is disabled"),
    ],
)
def test_broken_wiring_is_named_and_setup_mends_it(
    wired, doctor, cli, scratch_user, name, old, new, expected
):
    edit(scratch_user / name, old, new)
    assert doctor().startswith("fault") and expected in doctor()
    cli.json("setup")
    assert doctor() == ""


def test_settings_that_do_not_parse_or_switch_hooks_off(wired, doctor, scratch_user, home):
    edit(scratch_user / ".claude/settings.json", "{", '{"disableAllHooks": true,')
    edit(scratch_user / ".cursor/hooks.json", "{", "{{")
    write(home, {"settings.toml": "embeder = 1"})
    found = doctor()
    assert "All hooks are switched off" in found and "hooks.json cannot be used" in found
    assert "fault home" in found and found.count("embeder") == 1


@pytest.mark.parametrize(
    ("name", "setting", "value", "what"),
    [
        (".gemini/settings.json", "hooksConfig.enabled", False, "All hooks"),
        (".gemini/settings.json", "hooksConfig.disabled", ["/bin/yesterlog-hook"], "Our hooks"),
        (".gemini/settings.json", "hooksConfig.disabled", ["lint"], None),
        (".gemini/settings.json", "mcp.allowed", ["github"], "Our MCP tools"),
        (".gemini/settings.json", "mcp.allowed", ["github", "yesterlog"], None),
        (".gemini/settings.json", "mcp.excluded", ["yesterlog"], "Our MCP tools"),
        (".gemini/mcp-server-enablement.json", "yesterlog.enabled", False, "Our MCP tools"),
        (".copilot/settings.json", "disableAllHooks", True, "All hooks"),
        (".copilot/settings.json", "disabledMcpServers", ["yesterlog"], "Our MCP tools"),
        (".pi/agent/settings.json", "extensions", ["-extensions/yesterlog.js"], "Our hooks"),
        (".pi/agent/settings.json", "extensions", ["+extensions/yesterlog.js"], None),
    ],
)
def test_what_the_user_switched_off(doctor, cli, scratch_user, name, setting, value, what):
    for key in reversed(setting.split(".")):
        value = {key: value}
    write(scratch_user, {name: json.dumps(value)})
    client = name.partition("/")[0][1:]
    cli.json("setup", "--platform", client)
    expected = f"fault {client}: {what} are switched off." if what else ""
    assert doctor("--platform", client) == expected


def test_another_script_in_the_place_of_ours(doctor, cli, scratch_user):
    write(scratch_user, {".pi/agent/extensions/yesterlog.js": "export default () => {}"})
    cli.json("setup", "--platform", "pi")
    assert "yesterlog.js is not our script" in doctor("--platform", "pi")


def test_a_program_whose_python_is_gone(wired, doctor, scratch_user):
    write(scratch_user, {"old/yesterlog": "#!/gone/python\n"})
    (scratch_user / "old/yesterlog").chmod(0o755)
    edit(scratch_user / ".claude.json", f"{sys.prefix}/bin", str(scratch_user / "old"))
    assert "/gone/python, which runs" in doctor()


def test_the_plugin_beside_setup_is_registered_twice(wired, doctor, cli, scratch_user):
    settings = scratch_user / ".claude/settings.json"
    edit(settings, "{", '{"enabledPlugins": {"yesterlog@yesterlog": true},')
    assert "Registered twice" in doctor()
    cli.json("setup")
    assert "twice" not in doctor() and "yesterlog-hook is not on the PATH" in doctor()
    assert json.loads(settings.read_text()) == {
        "enabledPlugins": {"yesterlog@yesterlog": True},
        "permissions": {"allow": ["mcp__plugin_yesterlog_yesterlog"]},
    }


def test_codex_without_trust_is_a_fault_even_if_codex_cannot_be_asked(doctor, cli):
    cli.json("setup", *ALL)
    assert doctor() == "fault codex hook trust: Our hooks were never trusted, so none runs."
    assert "`/hooks`" in cli("doctor").out


def test_http_needs_the_daemon_and_its_port(doctor, cli, home):
    cli.json("setup", "--platform", "cursor", "--transport", "http")
    assert doctor() == "warning daemon: Not running, and MCP over HTTP cannot start it."
    with daemon_of(home):
        control.ensure_running(home)
        assert doctor() == ""
    endpoint(home, move_to=endpoint(home).port + 1)
    assert "another port or token" in doctor()


def test_a_failed_start_and_a_project_that_is_off(wired, doctor, cli, home):
    files.prepare(home)
    control.note_failure(home, "the log is of a newer format")
    cli.json("off")
    assert "fault daemon: Its last start failed: the log is of a newer format" in doctor()
    assert "warning capture: Switched off" in doctor()


@pytest.mark.parametrize("missing", ["sqlite-vec", "no-such-folder"])
def test_a_missing_extension_or_model_is_named_and_words_still_work(
    wired, doctor, cli, scratch_user, monkeypatch, missing
):
    def refuse(connection):
        raise apsw.ExtensionLoadingError("not authorized")

    monkeypatch.setenv("YESTERLOG_EMBEDDER", str(scratch_user / "no-such-folder"))
    if missing == "sqlite-vec":
        monkeypatch.setattr(vector, "load_sqlite_vec", refuse)
    cli.json("remember", "Prices are kept in cents.")
    assert cli.json("recall", "cents")["hits"]
    (fault,) = [line for line in doctor().splitlines() if line.startswith("fault")]
    assert fault.startswith("fault embedding model") and missing in fault


def test_lag_is_reported_until_it_is_worked_off(wired, doctor, cli, home, monkeypatch):
    monkeypatch.delenv("YESTERLOG_EMBEDDER")
    with Memory.open(home) as memory:
        memory.record([step("The cart shows prices in cents.")])
        assert "warning lag: Texts without a vector" in doctor()
        memory.catch_up()
    assert doctor() == ""


def test_a_failing_language_model_and_its_missing_key(wired, doctor, home):
    with ScriptedModel(401) as model:
        model.name_in(home, api_key_env="SOME_KEY")
        assert "fault language model: SOME_KEY is not set." in doctor()
        model.name_in(home)
        with Memory.open(home) as memory:
            memory.record([step("We pin httpx because the proxy breaks on newer ones.")])
            memory.consult_model()
    assert "fault language model: The language model scripted is failing" in doctor()


def test_settings_without_the_newer_hooks_work_and_are_offered_them(cli, doctor, scratch_user):
    cli.json("setup", "--platform", "claude")
    path = scratch_user / ".claude/settings.json"
    settings = json.loads(path.read_text())
    del settings["hooks"]["PreToolUse"], settings["hooks"]["SubagentStart"]
    path.write_text(json.dumps(settings))
    report = doctor("--platform", "claude")
    assert "fault" not in report and "would add PreToolUse and SubagentStart" in report
