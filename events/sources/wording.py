"""Tells a person's words from what a client, or Yesterlog, added to them."""

import re
from typing import Any

import msgspec

_INJECTED = re.compile(r"<(yesterlog-memory)(?:\s[^<>]{0,500})?>")
_ADDED_TO_OUTPUT = re.compile(r"<(yesterlog-memory|system-reminder)(?:\s[^<>]{0,500})?>")
_MACHINE_TAGS = (
    r"yesterlog-memory|system[-_](?:reminder|notification)|task-notification|teammate-message"
    r"|local-command-\w+|command-(?:name|message|args|contents)|bash-(?:input|stdout|stderr)"
    r"|bash-notification|ide_\w+|[\w-]+-hook|hook_prompt|environment_context|user_instructions"
    r"|subagent_notification|turn_aborted|user_shell_command|user_action|skill|INSTRUCTIONS"
)
_MACHINE_SPAN = re.compile(
    rf"(?:^[ \t]*|(?<=>)|(?=<sys))<({_MACHINE_TAGS})(?:\s[^<>]{{0,500}})?>", re.M
)
_MACHINE_START = re.compile(
    rf"<(?:{_MACHINE_TAGS})>"
    r"|\[Request interrupted by user"
    r"|Caveat: The messages below were generated"
    r"|This session is being continued from a previous conversation"
    r"|Another language model started to solve this problem"
    r"|# AGENTS\.md instructions"
    r"|Base directory for this skill:"
    r"|\w+ hook feedback:"
)


def typed_text(text: str) -> str:
    """What a person typed in a "user" row; empty if a machine wrote all of it."""
    text = _without(_MACHINE_SPAN, without_injected(text)).strip()
    return "" if _MACHINE_START.match(text) else text


def without_injected(text: str) -> str:
    return _without(_INJECTED, text)


def tool_output(text: str) -> str:
    return _without(_ADDED_TO_OUTPUT, text)


def inside(tag: str, text: str) -> str | None:
    _, opened, rest = text.partition(f"<{tag}>")
    return rest.rsplit(f"</{tag}>", 1)[0].strip() if opened else None


def text_of(content: Any) -> str:
    """The text of a string, or of a list of content blocks as the model APIs write them."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        kind = str(content.get("type"))
        if isinstance(text := content.get("text"), str):
            return text
        if "content" in content:
            return text_of(content["content"])
        if kind.endswith(("image", "document", "audio")):
            return f"[{kind.rpartition('_')[2]}]"
    return msgspec.json.encode(content, order="sorted").decode()


def whole_number(value: Any) -> int | None:
    try:
        return msgspec.convert(value, int, strict=False)
    except msgspec.ValidationError:
        return None


def _without(opening: re.Pattern[str], text: str) -> str:
    """Drop each span from an opening tag to its closing tag, in linear time."""
    if "</" not in text:
        return text
    kept, start, unclosed = [], 0, set[str]()
    for tag in opening.finditer(text):
        if tag.start() < start or tag[1] in unclosed or len(unclosed) > 20:
            continue
        closing = f"</{tag[1]}>"
        if (end := text.find(closing, tag.end())) < 0:
            unclosed.add(tag[1])
        else:
            kept.append(text[start : tag.start()])
            start = end + len(closing)
    return ("".join(kept) + text[start:]).strip() if kept else text
