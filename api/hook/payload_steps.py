"""What a hook's payload says happened. It is the record where there is no transcript."""

import json
import re
from typing import Any

from yesterlog.api.hook.payloads import CURSOR, Hook
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft
from yesterlog.events.sources.transcript import Call, Result, Spot, tool_step
from yesterlog.events.sources.wording import typed_text
from yesterlog.projections.error_lines import error_lines

_SHELLS = {"bash", "shell", "powershell", "exec_command"}
_RESULTS = ("tool_response", "tool_output", "result_json", "error", "error_message")
_TOOL_EVENTS = {"PostToolUse", "PostToolUseFailure", "afterFileEdit", "afterMCPExecution"}
_EXIT_CODE = re.compile(r"Exit code:? (-?\d{1,9})\b")
_MOST_SEARCHED = 100_000


def typed_prompt(hook: Hook) -> str:
    """What the user typed, if this hook is about that."""
    return typed_text(hook.text("prompt")) if hook.event == "UserPromptSubmit" else ""


def failure_text(hook: Hook) -> str:
    """The output of a tool that seems to have failed. Codex sends no exit code to go by."""
    if hook.event == "PostToolUseFailure":
        return "" if hook.payload.get("is_interrupt") else _output(_result(hook))[-_MOST_SEARCHED:]
    if hook.event != "PostToolUse" or hook.text("tool_name").lower() not in _SHELLS:
        return ""
    result = _result(hook)
    output = _output(result)[-_MOST_SEARCHED:]
    return output if _exit_code(result) or error_lines(output) else ""


def drafts_of(hook: Hook, project: str, branch: str | None) -> list[Draft]:
    """The hook's events. The same call gives the same ids, however often it is delivered."""
    spot = Spot(hook.client, project, hook.session, hook.at, 0, branch)
    turn = hook.text("generation_id") or hook.text("prompt_id") or hook.text("turn_id")
    moment = (hook.session, turn or str(hook.sent))

    def key(role: str, text: str) -> tuple[str, ...]:
        digest = derived_id(role, text.strip())
        # Only Codex's payloads hold all that its transcript's ids are made of.
        return (turn, digest, "1") if hook.client == "codex" and turn else (*moment, digest)

    if hook.event == "SessionStart":
        return [spot.started(SessionStarted(hook.folder, hook.text("cursor_version") or None))]
    if hook.event == "PreCompact":
        return [spot.draft((hook.session, str(hook.sent)), SessionCompacted(), "agent")]
    if hook.event == "UserPromptSubmit":
        return list(spot.prompt(key("user", hook.text("prompt")), hook.text("prompt")))
    if hook.event in _TOOL_EVENTS:
        return [_tool_step(hook, spot, moment)]
    return list(spot.reply(key("assistant", _reply(hook)), _reply(hook)))


def _reply(hook: Hook) -> str:
    if hook.client == CURSOR:
        field = {"afterAgentResponse": "text", "subagentStop": "summary"}.get(hook.event, "")
        return hook.text(field)
    # The SubagentStop with no type is the client's own, and carries a compaction recap.
    is_reply = hook.event == "Stop" or (hook.event == "SubagentStop" and hook.text("agent_type"))
    return hook.text("last_assistant_message") if is_reply else ""


def _tool_step(hook: Hook, spot: Spot, moment: tuple[str, ...]) -> Draft:
    name, arguments = hook.text("tool_name") or "unknown", _unnested(hook.payload.get("tool_input"))
    if hook.event == "afterFileEdit":
        name, arguments = "Edit", {key: hook.payload.get(key) for key in ("file_path", "edits")}
    elif hook.event == "afterMCPExecution":
        name = f"mcp__{hook.text('mcp_server_name')}__{name}"
    id, result = hook.text("tool_use_id") or None, _result(hook)
    key = (*moment, id or derived_id(name, json.dumps([arguments, result])))
    return tool_step(
        Call(id, (id,) if id and hook.client == "codex" else key, spot, name, arguments),
        Result(_output(result), _exit_code(result), hook.event == "PostToolUseFailure"),
    )


def _result(hook: Hook) -> Any:
    result = next((hook.payload[name] for name in _RESULTS if name in hook.payload), None)
    return _unnested(result) if hook.client == CURSOR else result


def _unnested(value: Any) -> Any:
    """Cursor sends JSON inside text."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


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
