"""What a hook's payload says happened. It is the record where there is no transcript."""

import json
import re
from collections.abc import Iterator
from typing import Any

from yesterlog.api.clients.common.hooks import Hook
from yesterlog.events.bodies.outcomes import Status, stated_status
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft
from yesterlog.events.sources.authorship import split_words
from yesterlog.events.sources.transcript import Call, Result, Spot, Workspace, call_steps
from yesterlog.projections.error_lines import error_lines

_SHELLS = {"bash", "shell", "powershell", "exec_command"}
_EXIT_CODE = re.compile(r"Exit code:? (-?\d{1,9})\b")
_MOST_SEARCHED = 100_000


def typed_prompt(hook: Hook) -> str:
    """What the user typed, if this hook is about that."""
    return split_words(hook.text("prompt")).typed if hook.event == "UserPromptSubmit" else ""


def failure_text(hook: Hook) -> str:
    """The output of a tool that seems to have failed. Not every client sends an exit code."""
    result = hook.protocol.tool_result(hook)
    if hook.event == "PostToolUseFailure":
        output = _output(result)
        stated = stated_status(output, failed=True, exit_code=_exit_code(result))
        return "" if stated or _status(hook, result) else output[-_MOST_SEARCHED:]
    if hook.event != "PostToolUse" or hook.text("tool_name").lower() not in _SHELLS:
        return ""
    output = _output(result)[-_MOST_SEARCHED:]
    return output if _exit_code(result) or error_lines(output) else ""


def drafts_of(hook: Hook, project: str, branch: str | None, workspace: Workspace) -> list[Draft]:
    """The hook's events. The same call gives the same ids, however often it is delivered."""
    spot = Spot(hook.client, project, hook.session, hook.at, 0, branch, None, workspace)
    spot = spot._replace(cwd=hook.text("cwd") or None)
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
        return list(_call_steps(hook, spot, moment))
    message = protocol.agent_message(hook)
    return list(spot.reply(key("assistant", message), message))


def _call_steps(hook: Hook, spot: Spot, moment: tuple[str, ...]) -> Iterator[Draft]:
    name, arguments = hook.protocol.tool_call(hook)
    id, result = hook.text("tool_use_id") or None, hook.protocol.tool_result(hook)
    key = (*moment, id or derived_id(name, json.dumps([arguments, result])))
    failed, status = hook.event == "PostToolUseFailure", _status(hook, result)
    return call_steps(
        Call(id, (id,) if id and hook.protocol.has_transcript_ids else key, spot, name, arguments),
        Result(_output(result), _exit_code(result), failed, status=status, details=result),
    )


def _status(hook: Hook, result: Any) -> Status | None:
    kind, fields = hook.text("failure_type"), result if isinstance(result, dict) else {}
    if kind == "permission_denied":
        return "refused"
    stopped = kind == "timeout" or hook.payload.get("is_interrupt") or fields.get("interrupted")
    return "unfinished" if stopped or fields.get("backgroundTaskId") else None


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
