"""What a hook's payload says happened. It is the record where there is no transcript."""

import json
import re
from typing import Any

from yesterlog.api.clients.common.hooks import Hook
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft
from yesterlog.events.sources.transcript import Call, Result, Spot, tool_step
from yesterlog.events.sources.wording import typed_text
from yesterlog.projections.error_lines import error_lines

_SHELLS = {"bash", "shell", "powershell", "exec_command"}
_EXIT_CODE = re.compile(r"Exit code:? (-?\d{1,9})\b")
_MOST_SEARCHED = 100_000


def typed_prompt(hook: Hook) -> str:
    """What the user typed, if this hook is about that."""
    return typed_text(hook.text("prompt")) if hook.event == "UserPromptSubmit" else ""


def failure_text(hook: Hook) -> str:
    """The output of a tool that seems to have failed. Not every client sends an exit code."""
    result = hook.protocol.tool_result(hook)
    if hook.event == "PostToolUseFailure":
        return "" if hook.payload.get("is_interrupt") else _output(result)[-_MOST_SEARCHED:]
    if hook.event != "PostToolUse" or hook.text("tool_name").lower() not in _SHELLS:
        return ""
    output = _output(result)[-_MOST_SEARCHED:]
    return output if _exit_code(result) or error_lines(output) else ""


def drafts_of(hook: Hook, project: str, branch: str | None) -> list[Draft]:
    """The hook's events. The same call gives the same ids, however often it is delivered."""
    spot = Spot(hook.client, project, hook.session, hook.at, 0, branch)
    protocol, turn = hook.protocol, hook.turn
    moment = (hook.session, turn or str(hook.sent))

    def key(role: str, text: str) -> tuple[str, ...]:
        digest = derived_id(role, text.strip())
        # Where it can, the reader's key, so that a later import adds no step twice.
        return (turn, digest, "1") if protocol.has_transcript_ids and turn else (*moment, digest)

    if hook.event == "SessionStart":
        return [spot.started(SessionStarted(hook.folder, protocol.version(hook)))]
    if hook.event == "PreCompact":
        return [spot.draft((hook.session, str(hook.sent)), SessionCompacted(), "agent")]
    if hook.event == "UserPromptSubmit":
        return list(spot.prompt(key("user", hook.text("prompt")), hook.text("prompt")))
    if hook.event in protocol.tool_events:
        return [_tool_step(hook, spot, moment)]
    message = protocol.agent_message(hook)
    return list(spot.reply(key("assistant", message), message))


def _tool_step(hook: Hook, spot: Spot, moment: tuple[str, ...]) -> Draft:
    name, arguments = hook.protocol.tool_call(hook)
    id, result = hook.text("tool_use_id") or None, hook.protocol.tool_result(hook)
    key = (*moment, id or derived_id(name, json.dumps([arguments, result])))
    return tool_step(
        Call(id, (id,) if id and hook.protocol.has_transcript_ids else key, spot, name, arguments),
        Result(_output(result), _exit_code(result), hook.event == "PostToolUseFailure"),
    )


def _output(result: Any) -> str:
    """The text of a result. Not its JSON, whose escapes would hide secrets from redaction."""
    if isinstance(result, list):
        return "\n".join(filter(None, map(_output, result)))
    if not isinstance(result, dict):
        return result if isinstance(result, str) else ""
    names = [n for n in ("stdout", "stderr", "output", "text", "content", "file") if n in result]
    shown = [result[name] for name in names or result if name != "originalFile"]
    return _output(shown)


def _exit_code(result: Any) -> int | None:
    if isinstance(result, dict):
        code = result.get("exitCode", result.get("exit_code"))
        return code if type(code) is int and abs(code) < 2**31 else None
    stated = _EXIT_CODE.match(result) if isinstance(result, str) else None
    return int(stated[1]) if stated else None
