"""The marketplace's plugin, and Codex's trust in hooks, with the real clients."""

import pytest

from tests.clients.test_memory_in_clients import RULE, assert_search_works, quoted
from tests.support import ROOT

pytestmark = pytest.mark.clients

MARKETPLACE = str(ROOT / "deploy")
INSTALL = {"claude-code": ("claude", "install"), "codex": ("codex", "add")}


def faults(user, client):
    checks = user.yesterlog("doctor", "--platform", client, check=False)["checks"]
    return [check["message"] for check in checks if check["status"] == "fault"]


def test_the_plugin_and_its_marketplace_are_valid(newcomer):
    for folder in (MARKETPLACE, f"{MARKETPLACE}/plugin"):
        assert "Validation passed" in newcomer.run(
            "claude", "plugin", "validate", "--strict", folder
        )


def test_doctor_follows_the_trust_that_only_the_user_grants(newcomer):
    newcomer.yesterlog("setup", "--platform", "codex")
    assert faults(newcomer, "codex") == ["Codex silently skips 9 of our 9 hooks."]

    newcomer.clients["codex"].trust_hooks()
    newcomer.yesterlog("setup", "--platform", "codex")
    assert faults(newcomer, "codex") == []

    hooks = newcomer.folder / ".codex" / "hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 5', '"timeout": 6', 1))
    assert faults(newcomer, "codex") == ["Codex silently skips 1 of our 9 hooks."]


@pytest.mark.parametrize("name", INSTALL)
def test_the_plugin_takes_over_from_setup(newcomer, project, name):
    client, (program, install) = newcomer.clients[name], INSTALL[name]
    newcomer.environment["YESTERLOG_HOME"] = str(newcomer.home)
    newcomer.yesterlog("setup", "--platform", name)
    newcomer.run(program, "plugin", "marketplace", "add", MARKETPLACE)
    newcomer.run(program, "plugin", install, "yesterlog@yesterlog")
    assert faults(newcomer, name)[0].startswith("Registered twice")

    newcomer.yesterlog("setup", "--platform", name)
    if name == "codex":
        client.trust_hooks()
    else:
        client.server = "plugin_yesterlog_yesterlog"
    assert faults(newcomer, name) == []

    newcomer.start_daemon()
    newcomer.yesterlog("remember", RULE, folder=project)
    (request,) = client.ask(project, "Hello.").requests
    assert quoted(request).count("vendor/zephyr") == 1
    assert_search_works(client, project)
