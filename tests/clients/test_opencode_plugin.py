"""The OpenCode plugin by itself, under Node, with a stand-in for the hook."""

import json
import subprocess

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.clients

SESSION = """
const plugin = await import("./plugin.mjs")
const hooks = await plugin.default.server({ client: undefined, directory: "/shop" })
const parts = [{ id: "prt_1", type: "text", text: "x".repeat(200_000) }]
await hooks["chat.message"]({ sessionID: "s" }, { message: { id: "m" }, parts })
if (process.argv[1] === "nonsense")
  for (const run of Object.values(hooks)) await run(undefined, null)
hooks.event({ event: { type: "session.idle", properties: { sessionID: "s" } } })
await hooks.dispose()
console.log(JSON.stringify({ hooks: Object.keys(hooks), added: parts.slice(1) }))
process.exit(0)
"""


def run_session(folder, command, mode="plain"):
    parts = ("common/hook_caller.js", "opencode/plugin.js")
    source = "".join((ROOT / "api" / "clients" / part).read_text() for part in parts)
    source = source.replace('["yesterlog-hook"]', json.dumps(command))
    (folder / "plugin.mjs").write_text(source.replace("= 3000", "= 1000"))
    node = ["node", "--input-type=module", "-e", SESSION, mode]
    return json.loads(subprocess.check_output(node, cwd=folder, timeout=60))


@pytest.mark.parametrize(
    "command",
    [["/no/such/hook"], ["false"], ["echo", "{not json"], ["echo", "{}"], ["sleep", "100"]],
    ids=lambda command: command[-1],
)
def test_a_broken_hook_adds_nothing_and_throws_nothing(tmp_path, command):
    assert run_session(tmp_path, command, "nonsense")["added"] == []


def test_dispose_waits_for_what_opencode_does_not(tmp_path):
    hook = 'payload=$(cat); sleep 0.1; echo "$payload" >> calls'
    result = run_session(tmp_path, ["sh", "-c", hook])
    calls = map(json.loads, (tmp_path / "calls").read_text().splitlines())
    events = [call["hook_event_name"] for call in calls]
    assert events == ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"]
    assert "chat.params" not in result["hooks"]  # its input holds the provider's key
