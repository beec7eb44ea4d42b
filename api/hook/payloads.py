"""Reads what each client sends to a hook, and writes what it accepts back."""

import json
import os
from datetime import UTC, datetime
from typing import Any

import msgspec

from yesterlog.events.errors import InvalidInput

CURSOR = "cursor"
OPENCODE = "opencode"

# Cursor's names for the events that the other clients share.
_SHARED_NAMES = {
    "sessionStart": "SessionStart",
    "sessionEnd": "SessionEnd",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "postToolUse": "PostToolUse",
    "postToolUseFailure": "PostToolUseFailure",
    "preCompact": "PreCompact",
    "stop": "Stop",
}
# Not Stop: context there makes Claude Code take another turn.
_TAKE_CONTEXT = {"SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"}


class Hook(msgspec.Struct, frozen=True):
    """One call of the hook. Its payload is raw, so it must not reach a disk."""

    client: str
    event: str
    """By Claude Code's name, where it has one."""
    session: str
    folder: str
    sent: float
    deadline: float
    payload: dict[str, Any]

    @property
    def at(self) -> datetime:
        return datetime.fromtimestamp(self.sent, UTC)

    def text(self, name: str) -> str:
        value = self.payload.get(name)
        return value if isinstance(value, str) else ""

    @property
    def transcript(self) -> str | None:
        """Cursor's has no ids, times or tool results, so it is of no use."""
        path = self.text("transcript_path")
        return self._absolute(path) if _is_path(path) and self.client != CURSOR else None

    @property
    def subagent_transcript(self) -> str | None:
        if not self.transcript or not self.text("agent_type"):
            return None
        if _is_path(path := self.text("agent_transcript_path")):
            return self._absolute(path)
        if self.client == "claude-code" and (agent := self.text("agent_id")).isalnum():
            return f"{self.transcript.removesuffix('.jsonl')}/subagents/agent-{agent}.jsonl"
        return None

    @property
    def takes_context(self) -> bool:
        return self.event in _TAKE_CONTEXT

    def output(self, context: str) -> bytes:
        """Exactly the client's shape: one unknown key makes Codex discard everything."""
        reply: dict[str, Any]
        if self.client != CURSOR:
            specific = {"hookEventName": self.event, "additionalContext": context}
            reply = {"hookSpecificOutput": specific}
        elif self.event == "UserPromptSubmit":
            reply = {"continue": True, "additional_context": context}
        else:
            reply = {"additional_context": context}
        return msgspec.json.encode(reply) + b"\n"

    def _absolute(self, path: str) -> str:
        return os.path.join(self.folder, os.path.expanduser(path))


def read_request(request: bytes) -> Hook:
    """The hook behind `hook SENT DEADLINE`, a line feed, and a payload."""
    header, _, data = request.partition(b"\n")
    try:
        sent, deadline = map(float, header.split()[1:3])
        # Not msgspec: JavaScript clients cut text between surrogates, which it refuses.
        payload = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError) as error:
        raise InvalidInput("a hook's payload is not JSON") from error
    if not isinstance(payload, dict):
        raise InvalidInput("a hook's payload is not an object")
    roots = payload.get("workspace_roots")
    event = payload.get("hook_event_name")
    session = payload.get("conversation_id") or payload.get("session_id")
    folder = roots[0] if isinstance(roots, list) and roots else payload.get("cwd")
    if not (isinstance(event, str) and isinstance(session, str) and session and _is_path(folder)):
        raise InvalidInput("a hook's payload lacks its event, its session or its folder")
    return Hook(
        client=_client_of(payload),
        event=_SHARED_NAMES.get(event, event),
        session=session.encode(errors="replace").decode(),
        folder=str(folder),
        sent=sent,
        deadline=deadline,
        payload=payload,
    )


def _is_path(value: object) -> bool:
    return isinstance(value, str) and bool(value) and value.replace(" ", "_").isprintable()


def _client_of(payload: dict[str, Any]) -> str:
    # By the payload, since Cursor and Codex also run hooks that were registered for Claude Code.
    if "conversation_id" in payload or "cursor_version" in payload:
        return CURSOR
    if payload.get("client") == OPENCODE:
        return OPENCODE
    transcript = payload.get("transcript_path", "")
    is_rollout = os.path.basename(str(transcript)).startswith("rollout-")
    if "prompt_id" not in payload and (is_rollout or transcript is None or "turn_id" in payload):
        return "codex"
    return "claude-code"
