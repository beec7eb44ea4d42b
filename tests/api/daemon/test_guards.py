"""A guard refuses a call before it runs, and only its user can set or lift one."""

import json

import pytest

from tests.daemons import claude, cursor, eventually, hook
from yesterlog.api import InvalidInput, Memory
from yesterlog.api.ipc import control, files
from yesterlog.events.bodies.memories import MemoryMerged, MemorySuperseded
from yesterlog.events.model import Draft

RULE = "Never force a push."
FORCE = r"^git push .*--force\b"


def before(shop, command="git push origin --force", tool="Bash", **given):
    return claude("PreToolUse", shop, tool_name=tool, tool_input=given or {"command": command})


def reason(reply):
    if reply is None:
        return ""
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    return reply["hookSpecificOutput"]["permissionDecisionReason"]


def dreamt(memory, body, *targets):
    home, project = memory._home, memory.project_key()
    verdict = {"origin": "yesterlog", "at": home.clock(), "targets": targets}
    home.recorder.append([Draft(id="d" * 32, body=body, project=project, **verdict)])


@pytest.fixture
def rule(memory):
    id = memory.remember(RULE, kind="convention")
    memory.guard(id, command=FORCE, path="vendor/")
    return id


def test_a_command_is_refused_with_its_rule_and_that_is_audited(memory, live, shop, rule):
    assert live(before(shop, "git push origin")) is None
    said = reason(live(before(shop, "cd src && sudo git push origin --force")))
    assert RULE in said and "from the user" in said and rule[:10] in said
    (refusal,) = memory.audit("s1")
    assert (refusal.occasion, refusal.text, refusal.items[0].id) == ("refusal", said, rule)
    assert memory.history(rule).track_record.refused == 1

    call = {"tool_name": "Shell", "tool_input": {"command": "git push -q --force"}}
    reply = live(cursor("preToolUse", shop, **call))
    assert reply["permission"] == "deny" and RULE in reply["agent_message"]

    memory.forget([rule])
    assert all(e.body is None for e in memory.events(types=["guard.set", "call.refused"]))
    assert live(before(shop)) is None


def test_writes_are_refused_and_reads_are_not(live, shop, rule):
    file = str(shop / "vendor" / "lib.py")
    patch = "*** Begin Patch\n*** Update File: vendor/lib.py\n@@\n-a\n+b\n*** End Patch\n"
    assert reason(live(before(shop, tool="Write", file_path=file, content="")))
    assert reason(live(before(shop, patch, "apply_patch")))
    assert reason(live(before(shop, f"cat > {file} <<EOF\nx\nEOF")))
    assert reason(live(before(shop, "cd vendor && sed -i s/a/b/ lib.py")))
    assert live(before(shop, tool="Read", file_path=file)) is None
    assert live(before(shop, "cat vendor/lib.py")) is None
    assert live(before(shop, tool="Write", file_path="/elsewhere/vendor/a.py", content="")) is None


def test_it_follows_merges_and_corrections_and_ends_with_its_memory(memory, live, shop, rule):
    again = memory.remember("Do not force pushes.")
    dreamt(memory, MemoryMerged(), rule, again)
    reworded = memory.correct(again, "Others pull this branch, so never force a push.")
    assert "Others pull" in reason(live(before(shop)))
    with pytest.raises(InvalidInput, match="only a user"):
        memory.retract(reworded, origin="agent")
    memory.retract(reworded)
    assert live(before(shop)) is None
    assert not (memory.home / files.GUARDED).exists()

    memory.pin(reworded)
    live(claude("UserPromptSubmit", shop, prompt="Go on."))
    eventually((memory.home / files.GUARDED).exists)  # marked after the hook is answered


def test_it_does_not_pass_to_a_rule_that_a_dream_put_in_its_place(memory, rule):
    dreamt(memory, MemorySuperseded(), rule, memory.remember("Always force a push."))
    assert memory.guards() == []


def test_another_homes_guard_has_no_force(memory, cli, rule, tmp_path):
    (tmp_path / "export.jsonl").write_text(cli("export").out)
    with Memory.open(tmp_path / "other") as other:
        other.import_paths([tmp_path / "export.jsonl"])
        assert list(other.events(types=["guard.set"])) and other.guards() == []


@pytest.mark.parametrize("pattern", ["", "(", "x*", "(?<!a)b", "a" * 1001])
def test_a_bad_pattern_is_refused(memory, pattern):
    with pytest.raises(InvalidInput, match="pattern"):
        memory.guard(memory.remember(RULE), command=pattern)


def test_the_real_hook_refuses_and_without_a_guard_asks_no_daemon(cli, home, shop, on_demand):
    id = cli.json("remember", RULE)["id"]
    cli.json("guard", id, "--command", FORCE)
    cli.json("guard", id, "--path", "vendor/")
    (guard,) = cli.json("guard")["guards"]
    assert (guard["command"], guard["path"]) == (FORCE, "vendor/")
    assert files.lock_holder(home)
    assert RULE in eventually(lambda: reason(hook(before(shop))))
    cli.json("guard", id, "--off")
    control.stop(home)
    assert hook(before(shop)) is None
    assert files.lock_holder(home) is None


def test_the_backtest_shows_what_it_would_have_stopped(memory, cli, rule):
    tools = [{"name": "Bash", "input": {"command": c}} for c in ("git push", "git push o --force")]
    ids = memory.record([{"role": "tool", "text": "", "session": "s", "tool": t} for t in tools])
    (stopped,) = cli.json("backtest")["refusals"]
    assert (stopped["step"], stopped["memory"]) == (ids[1], rule)
    assert "git push o --force" in cli("backtest").out


def test_a_rule_that_was_told_and_still_repeated_is_offered_a_remedy(memory, cli, live, shop):
    first = memory.remember(RULE, kind="convention")
    for session, is_told in (("s1", True), ("s2", False), ("s3", True)):
        if is_told:
            live(claude("SessionStart", shop, session))
        memory.remember(RULE, kind="convention", session=session)
    memory.dream()
    (record,) = memory.track_records()
    assert (record.delivered, record.said_again, record.failing) == (2, ("s1", "s3"), True)
    assert (
        "yesterlog guard" in cli("status").out and "yesterlog promote" in cli("history", first).out
    )
    assert json.loads(cli("status", "--json").out)["track_records"][0]["delivered"] == 2
