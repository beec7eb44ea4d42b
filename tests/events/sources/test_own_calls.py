"""A transcript holds the agent's calls of Yesterlog itself, with all that they quote."""

import pytest

from tests.support import START
from yesterlog.events.admission.admit import Admission
from yesterlog.events.sources.transcript import Call, Result, Spot, tool_step


def recorded(name, given):
    call = Call("c1", ("c1",), Spot("claude-code", "shop", "s1", START, 0), name, given)
    return Admission("replica").admit(tool_step(call, Result("It is zebra-7.")), START)


@pytest.mark.parametrize(
    ("command", "origin", "privacy"),
    [
        ("yesterlog recall host", "yesterlog", "open"),
        ("yesterlog resume", "yesterlog", "open"),
        ("cd shop && yesterlog memories | head", "yesterlog", "open"),
        ("YESTERLOG_HOME=h uv run yesterlog conflicts", "yesterlog", "open"),
        (["bash", "-lc", ".venv/bin/yesterlog diff yesterday"], "yesterlog", "open"),
        ("yesterlog remember --global 'I like tabs'", "yesterlog", "open"),
        ("yesterlog remember --private 'It is zebra-7.'", "yesterlog", "private"),
        ("yesterlog recall host --include-private", "yesterlog", "private"),
        ("yesterlog status; yesterlog log", "yesterlog", "private"),
        ("yesterlog export", "yesterlog", "private"),
        ("pip install yesterlog pytest", "tool", "open"),
        ("grep -r 'yesterlog recall' docs", "tool", "open"),
        ("cd yesterlog && git log", "tool", "open"),
        ("mytool --private", "tool", "open"),
    ],
)
def test_a_command_of_ours_is_known_and_as_private_as_what_it_prints(command, origin, privacy):
    envelope = recorded("Bash", {"command": command}).envelope
    assert (envelope.origin, envelope.privacy) == (origin, privacy)


@pytest.mark.parametrize(
    ("name", "given", "privacy"),
    [
        ("mcp__yesterlog__search", {"query": "host", "include_private": False}, "open"),
        ("mcp__yesterlog__search", {"query": "host", "include_private": True}, "private"),
        ("harness_mem_record_checkpoint", {"privacy_tags": ["sensitive"]}, "sensitive"),
        ("harness_mem_record_event", {"event": {"privacy_tags": ["mask"]}}, "private"),
        ("harness_mem_record_event", {"event": {"privacy_tags": ["no_mem"]}}, None),
        ("MCP:search", {"query": "salary", "include_private": True}, "private"),
        ("mcp__renamed__get", {"ids": ["1f"], "include_private": True}, "private"),
        (
            "CallMcpTool",
            {"server": "user-yesterlog", "toolName": "search", "arguments": {"include_private": 1}},
            "private",
        ),
        ("MCP:search", {"query": "another server's"}, "open"),
        ("mcp__github__repos", {"include_private": True}, "open"),
    ],
)
def test_a_tool_of_ours_is_as_private_as_what_it_asked_for(name, given, privacy):
    event = recorded(name, given)
    assert (event and event.envelope.privacy) == privacy


def test_an_agents_forget_does_not_record_the_text_again():
    event = recorded("Bash", {"command": "yesterlog forget --match zebra-7 --yes"})
    assert b"zebra" not in event.body and b"yesterlog forget" in event.body
