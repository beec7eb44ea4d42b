"""What a hook's payload says happened. It is the record where there is no transcript."""

import json
import re
from collections.abc import Iterator
from typing import Any

from yesterlog.api.clients.common.hooks import Hook
from yesterlog.events.bodies.outcomes import Status
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted, Step, Tool
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft
from yesterlog.events.repository.layout import Layout
from yesterlog.events.sources.authorship import split_words
from yesterlog.events.sources.transcript import Call, Result, Spot, Workspace, call_steps

_EXIT_CODE = re.compile(r"Exit code:? (-?\d{1,9})\b")
_MOST_SEARCHED = 100_000


def typed_prompt(hook: Hook) -> str:
    """What the user typed, if this hook is about that."""
    is_users = hook.event == "UserPromptSubmit" and not hook.parent_session
    return split_words(hook.protocol.prompt(hook)).typed if is_users else ""


def call_of(hook: Hook, layout: Layout) -> tuple[Tool, str] | None:
    """The hook's call as a reader would give it, and its output. None for one of our own tools."""
    draft = next(_call_steps(hook, _spot(hook, "", None, Workspace(layout)), ()))
    step = draft.body
    assert isinstance(step, Step) and step.tool
    if draft.origin != "tool":
        return None
    return step.tool, step.text[-_MOST_SEARCHED:]


def drafts_of(hook: Hook, project: str, branch: str | None, workspace: Workspace) -> list[Draft]:
    """The hook's events. The same call gives the same ids, however often it is delivered."""
    spot, protocol, turn = _spot(hook, project, branch, workspace), hook.protocol, hook.turn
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
        prompt = protocol.prompt(hook)
        return list(spot.prompt(key("user", prompt), prompt, by_agent=bool(spot.parent_session)))
    if hook.event in protocol.tool_events:
        return list(_call_steps(hook, spot, moment))
    message = protocol.agent_message(hook)
    return list(spot.reply(key("assistant", message), message))


def _spot(hook: Hook, project: str, branch: str | None, workspace: Workspace) -> Spot:
    session, parent = hook.protocol.lineage(hook)
    cwd = hook.text("cwd") or None
    return Spot(hook.client, project, session, hook.at, 0, branch, parent, workspace, cwd)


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
