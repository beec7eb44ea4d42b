"""What hooks capture and deliver, with payloads of the real clients."""

import json
import time
from functools import partial
from pathlib import Path

import apsw
import pytest

from tests.api.clients.samples import copilot
from tests.daemons import (
    LiveHooks,
    claude,
    context_of,
    cursor,
    recorded_payloads,
    step_texts,
    write_turns,
)
from tests.support import files_containing
from yesterlog.api.daemon.follower import SECONDS_FOR_A_TRANSCRIPT

REPLY = "Fixed total() to multiply by quantity; the tests pass."


def tools(memory):
    bodies = [json.loads(event.body) for event in memory.events(types=["step.recorded"])]
    return [body["tool"] for body in bodies if body["tool"]]


def play(live, client, shop, saved=True):
    payloads, transcript = recorded_payloads(client, shop)
    replies = []
    for payload in payloads:
        if saved and transcript and payload["hook_event_name"] == "PostToolUse":
            Path(payload["transcript_path"]).write_text(transcript)
        replies.append(live(payload))
    return replies


@pytest.mark.parametrize("client", ["claude-code", "codex", "cursor"])
def test_a_real_session_is_captured_once_and_answered_in_its_clients_shape(
    memory, live, shop, client
):
    memory.pin(memory.remember("Deploy only from main."))
    first, *others = play(live, client, shop)
    text = context_of(first)
    specific = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
    assert first == ({"additional_context": text} if client == "cursor" else specific)
    assert "Deploy only from main." in text
    assert others[-2:] == [None, None]  # context on Stop would force another turn
    texts = step_texts(memory)
    assert texts.count("Fix the cart total bug.") == texts.count(REPLY) == 1
    assert sum("AssertionError: total" in text for text in texts) == 1
    (session,) = memory.sessions()
    assert (session.agent, session.ended) == (client, True)


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_an_unsaved_session_is_recorded_from_its_payloads(memory, live, shop, client):
    play(live, client, shop, saved=False)
    texts = step_texts(memory)
    assert (texts[0], texts[-1]) == ("Fix the cart total bug.", REPLY)
    assert [tool["input"] for tool in tools(memory) if tool["name"] == "Bash"]
    assert any(tool["files"] for tool in tools(memory))


@pytest.mark.parametrize("saved", [True, False])
def test_a_transcript_that_comes_just_after_the_turn_adds_no_step_twice(memory, live, shop, saved):
    path, prompt = shop.parent / "events.jsonl", "Fix the cart total bug."
    hook = partial(copilot, folder=shop, session="s9", transcript_path=str(path))
    live(hook("UserPromptSubmit", prompt=prompt))
    live(hook("Stop"))
    assert step_texts(memory) == []
    if saved:
        start = {"type": "session.start", "data": {"sessionId": "s9"}}
        rows = [start, {"type": "user.message", "data": {"content": prompt}}]
        rows = [row | {"id": str(n), "timestamp": time.time()} for n, row in enumerate(rows)]
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    live(hook("SessionEnd"), sent=time.time() - SECONDS_FOR_A_TRANSCRIPT)
    assert step_texts(memory) == [prompt]


def test_importing_a_codex_transcript_later_adds_no_step_twice(memory, live, shop):
    play(live, "codex", shop, saved=False)
    before = step_texts(memory)
    (shop / "rollout.jsonl").write_text(recorded_payloads("codex", shop)[1])
    memory.import_paths([shop / "rollout.jsonl"])
    assert [step_texts(memory).count(text) for text in before] == [1] * len(before)


def test_a_payload_that_is_delivered_twice_is_recorded_once_and_redacted(memory, live, shop):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    output = json.dumps({"exitCode": 2, "stdout": f"first line\n{secret} \ud83d"})
    payload = cursor("postToolUse", shop, tool_name="Shell", tool_use_id="t1", tool_output=output)
    live(payload)
    live(payload)
    assert [tool["exit_code"] for tool in tools(memory)] == [2]
    assert files_containing(memory.home, secret) == []


def test_what_is_written_after_the_last_hook_is_read_too(memory, live, shop):
    write_turns(shop, ("user", "first"))
    live(claude("UserPromptSubmit", shop, prompt="first"))
    write_turns(shop, ("assistant", "a one-shot run that ended with no Stop"))
    live.close()
    assert len(step_texts(memory)) == 2


def test_a_transcript_that_is_empty_or_half_written_is_no_problem(memory, live, shop):
    write_turns(shop, ("user", "the first row"))
    path = shop.parent / "s1.jsonl"
    whole = path.read_bytes()
    for size in (0, 30, len(whole)):
        path.write_bytes(whole[:size])
        live(claude("Stop", shop))
        assert live.problems.current() == []
    assert step_texts(memory) == ["the first row"]


def test_a_subagents_transcript_is_followed(memory, live, shop):
    write_turns(shop, ("user", "ask a subagent"))
    write_turns(shop, ("assistant", "only cart.py calls it"), session="agent-a1")
    path = str(shop.parent / "agent-a1.jsonl")
    live(claude("SubagentStop", shop, agent_type="explore", agent_transcript_path=path))
    assert "only cart.py calls it" in step_texts(memory)


def test_opencode_gives_only_the_session_that_the_hook_names(memory, live, shop):
    path = shop.parent / "opencode.db"
    database = apsw.Connection(str(path))
    database.pragma("journal_mode", "wal")
    database.execute(
        "CREATE TABLE session(id, parent_id, directory, version, time_created, time_updated);"
        "CREATE TABLE message(id, session_id, time_created, time_updated, data);"
        "CREATE TABLE part(id, message_id, session_id, time_created, time_updated, data)"
    )
    for id in ("ours", "another"):
        now = int(time.time() * 1000)
        message = json.dumps({"role": "user", "time": {"created": now}})
        part = json.dumps({"type": "text", "text": f"said in {id}"})
        database.execute("INSERT INTO session VALUES(?1,NULL,?2,'1',?3,?3)", (id, str(shop), now))
        database.execute("INSERT INTO message VALUES(?1,?1,?2,?2,?3)", (id, now, message))
        database.execute("INSERT INTO part VALUES(?1,?1,?1,?2,?2,?3)", (id, now, part))
    live(claude("Stop", shop, "ours", client="opencode", transcript_path=str(path)))
    assert step_texts(memory) == ["said in ours"]


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_an_error_that_was_fixed_before_brings_its_fix_once(memory, live, shop, client):
    play(live, "claude-code", shop)
    payloads, _ = recorded_payloads(client, shop)
    (failure,) = [p | {"session_id": "later"} for p in payloads if "AssertionError" in str(p)]
    reply = live(failure)
    assert reply["hookSpecificOutput"]["hookEventName"] == failure["hook_event_name"]
    assert "price * qty" in context_of(reply)
    assert live(failure) is None


@pytest.mark.parametrize("mode", ["a", "w"], ids=["grown", "replaced"])
def test_a_lesson_outlives_compaction(live, shop, mode):
    lesson = "Approach A fails, use B instead."
    write_turns(
        shop, ("user", "Speed up the importer."), ("assistant", "Trying."), ("user", lesson)
    )
    live(claude("PreCompact", shop))
    recap = "This session is being continued from a previous conversation. All went well."
    write_turns(shop, ("user", recap), mode=mode)
    text = context_of(live(claude("SessionStart", shop, source="compact")))
    assert "Speed up the importer." in text
    assert text.count("Approach A fails") == 1
    assert "All went well" not in text


def test_cursor_gets_what_compaction_lost_with_its_next_hook(live, shop):
    live(cursor("beforeSubmitPrompt", shop, prompt="Never touch the vendor folder."))
    assert live(cursor("preCompact", shop)) is None
    reply = live(cursor("beforeSubmitPrompt", shop, prompt="go on", generation_id="g2"))
    assert reply["continue"] is True
    assert "Never touch the vendor folder" in reply["additional_context"]


def test_a_pack_that_missed_its_deadline_is_not_recorded_and_comes_next(memory, live, shop):
    memory.pin(memory.remember("Deploy only from main."))
    assert live(claude("SessionStart", shop), seconds=0) is None
    assert list(memory.events(types=["context.delivered"])) == []
    reply = live(claude("UserPromptSubmit", shop, prompt="hello"))
    assert reply["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert [delivery.text for delivery in memory.audit("s1")] == [context_of(reply)]
    assert live(claude("UserPromptSubmit", shop, prompt="hello")) is None


def test_what_was_injected_and_repeated_is_not_learned_again(memory, live, shop):
    memory.remember("Tests need TZ=UTC.", kind="convention")
    for session in (f"s{n}" for n in range(10)):
        told = context_of(live(claude("SessionStart", shop, session)))
        assert "Tests need TZ=UTC." in told
        turns = [("user", f"{told}\nRun the tests."), ("assistant", "Tests need TZ=UTC.")]
        write_turns(shop, *turns, session=session)
        live(claude("SessionEnd", shop, session))
    memory.dream()
    assert [(m.text, m.evidence) for m in memory.memories()] == [("Tests need TZ=UTC.", 1)]
    assert not any("yesterlog-memory" in hit.text for hit in memory.recall("TZ=UTC", k=50).hits)


def test_a_project_that_is_off_is_neither_recorded_nor_told(memory, live, shop, cli):
    memory.pin(memory.remember("Deploy only from main."))
    assert cli.json("off") == {"project": str(shop), "on": False}
    write_turns(shop, ("user", "said while off"))
    assert live(claude("SessionStart", shop)) is None
    assert live(cursor("beforeSubmitPrompt", shop, prompt="deploy from main while off")) is None
    cli.json("on")
    write_turns(shop, ("user", "said later in that session"))
    write_turns(shop, ("user", "said in the next"), session="s2")
    live(claude("Stop", shop))
    assert "Deploy only" in context_of(live(claude("SessionStart", shop, "s2")))
    assert step_texts(memory) == ["said in the next"]


def test_a_transcript_that_cannot_be_read_is_reported_to_the_next_session(memory, shop):
    (memory.home / "daemon").mkdir()
    live = LiveHooks(memory)
    (shop.parent / "s1.jsonl").write_bytes(b"\x00\x01 not a transcript" * 50)
    live(claude("Stop", shop))
    assert "s1.jsonl" in context_of(live(claude("SessionStart", shop, "s2")))
    write_turns(shop, ("user", "readable again"), mode="w")
    live(claude("Stop", shop))
    assert live.problems.current() == []
    live.close()
