"""An agent's calls of Yesterlog itself. They quote memories, private and personal ones too."""

import re
from typing import Any

import msgspec

from yesterlog.events.bodies.sessions import Step

_TOOL = re.compile(r"(?:mcp_+)?(?:plugin_(?:[\w-]+_)?)?yesterlog[_.:-]", re.IGNORECASE)
# Cursor's hooks leave out the server's name, and a user may have changed it.
_CURSORS_TOOL = re.compile(r"MCP:(?:remember|correct|pin|checkpoint)")
_READING_TOOL = re.compile(r"(?:.*[_.:-])?(?:search|timeline|get)")
_COMMAND = re.compile(
    r"""(?:^|[;&|(])[ \t]{0,40}
    (?:(?:\w{1,80}=\S{0,200}|env|uvx|(?:uv|pipx|poetry)[ ]run|-l?c|(?:ba|z)?sh)[ ]){0,8}
    (?:\S{0,200}/)?yesterlog[ \t]+([a-z]+)""",
    re.MULTILINE | re.VERBOSE,
)
_PRIVATE_OPTION = re.compile(r"--(?:include-)?private\b")
_PRINTING_PRIVATE_TEXT_UNASKED = frozenset({"log", "export", "query", "history"})


def is_own(name: str, given: Any) -> bool:
    name, given = _unwrapped(name, given)
    is_private = isinstance(given, dict) and given.get("include_private")
    return bool(
        _TOOL.match(name)
        or "harness_mem_" in name  # our compatibility profile
        or _CURSORS_TOOL.fullmatch(name)
        or (is_private and _READING_TOOL.fullmatch(name))
        or _subcommands(given)
    )


def inside(name: str, given: Any, nested: list[tuple[str, Any]]) -> tuple[str, Any]:
    """A script that calls us prints what it got, so it counts as the most private such call."""
    own = (call for call in nested if is_own(*call))
    return max(own, key=lambda call: len(privacy_tags(call[1])), default=(name, given))


def privacy_tags(given: Any) -> tuple[str, ...]:
    """A call is as private as what it asked to read or to write."""
    _, given = _unwrapped("", given)
    fields = given if isinstance(given, dict) else {}
    event = fields["event"] if isinstance(fields.get("event"), dict) else fields
    tags = event.get("privacy_tags") or []
    if (
        tags
        or fields.get("include_private")
        or _PRIVATE_OPTION.search(_command(given))
        or _subcommands(given) & _PRINTING_PRIVATE_TEXT_UNASKED
    ):
        return ("private", *map(str, tags if isinstance(tags, list) else [tags]))
    return ()


def without_forgotten_text(step: Step) -> Step:
    """A `forget` is recorded after it has run, and would bring back the text that it names."""
    if step.tool is None or "forget" not in _subcommands(step.tool.input):
        return step
    tool = msgspec.structs.replace(step.tool, input={"command": "yesterlog forget"})
    return msgspec.structs.replace(step, text="[not recorded]", tool=tool)


def _unwrapped(name: str, given: Any) -> tuple[str, Any]:
    """Cursor's transcripts hold every MCP call as one tool, with the real one in its input."""
    if isinstance(given, dict) and {"server", "toolName"} <= given.keys():
        server = str(given["server"]).removeprefix("user-")
        return f"{server}:{given['toolName']}", given.get("arguments")
    return name, given


def _subcommands(given: Any) -> set[str]:
    command = _command(given)
    return set(_COMMAND.findall(command)) if "yesterlog" in command else set()


def _command(given: Any) -> str:
    command = (given.get("command") or given.get("cmd")) if isinstance(given, dict) else None
    if isinstance(command, list):
        return " ".join(map(str, command))
    return command if isinstance(command, str) else ""
