"""One call of a hook, and the protocol by which a client makes it."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec

from yesterlog.api.clients.common.config_files import (
    Data,
)

if TYPE_CHECKING:
    from yesterlog.events.sources.transcript import Result

STANDARD_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "PreCompact",
    "SessionEnd",
)
"""The product's names for the moments of a session. A client's own names are mapped to them."""
LATER_EVENTS = ("PreToolUse", "SubagentStart")
"""Those that an earlier release did not register. All else works without them."""
_PLACE_FIELDS = ("file_path", "path", "target_file", "working_directory", "cwd")


class HookProtocol(ABC):
    """A client's hook names, payload fields and replies.

    The defaults are the format that most clients share. A client overrides where it differs.
    """

    events: tuple[str, ...] = ()
    """Those that `setup` registers in the client's settings, by the client's names."""
    standard_names: ClassVar[Mapping[str, str]] = {}
    """The standard name of each event that the client calls something else."""
    tool_events: tuple[str, ...] = ("PostToolUse", "PostToolUseFailure")
    # Not Stop: context there makes a client take another turn.
    context_events: tuple[str, ...] = (
        *("SessionStart", "SubagentStart", "UserPromptSubmit"),
        *tool_events,
    )
    """Those whose reply can add to the agent's context."""

    turn_fields: tuple[str, ...] = ("prompt_id", "turn_id")
    result_fields: tuple[str, ...] = ("tool_response", "tool_output", "error")
    json_text_fields: tuple[str, ...] = ("tool_input", "tool_output")
    """Those that may hold JSON inside a string."""
    locating_fields: tuple[str, ...] = (
        *("hook_event_name", "session_id", "cwd", "transcript_path", "reason"),
        *("agent_id", "agent_type", "agent_transcript_path", *turn_fields),
    )
    """All that is needed of a payload to recognise the client and find the transcript."""

    shares_transcript = False
    """Whether one file holds all sessions."""
    has_transcript_ids = False
    """Whether a payload holds all that the reader makes a step's id of."""
    restarts_after_compaction = True
    """Whether a SessionStart follows each compaction."""
    writes_transcript_late = False
    """Whether a missing transcript may still appear at any time until just after the turn."""

    @abstractmethod
    def recognises(self, payload: Data) -> bool:
        """By the payload, since some clients also run the hooks that were registered for others."""

    def event(self, payload: Data) -> object:
        """By its standard name, where it has one."""
        name = payload.get("hook_event_name")
        return self.standard_names.get(name, name) if isinstance(name, str) else None

    def session(self, payload: Data) -> object:
        return payload.get("session_id")

    def lineage(self, hook: "Hook") -> tuple[str, str | None]:
        """The session of the agent at work, as its transcript has it, and a subagent's parent."""
        agent = hook.text("agent_id").encode(errors="replace").decode()
        return (agent, hook.session) if agent and agent != hook.session else (hook.session, None)

    def folder(self, payload: Data) -> object:
        return payload.get("cwd")

    def roots(self, payload: Data) -> list[str]:
        """The folders that are open, if the client names them."""
        return []

    def root_in_use(self, payload: Data) -> str | None:
        """The root that holds the file or the folder which the payload is about."""
        given = parse_nested(payload.get("tool_input"))
        attached = payload.get("attachments")
        places = [given, payload, *(attached if isinstance(attached, list) else ())]
        paths = [p.get(name) for p in places if isinstance(p, dict) for name in _PLACE_FIELDS]
        roots = sorted(self.roots(payload), key=len, reverse=True)
        for path in (PurePath(path) for path in paths if isinstance(path, str)):
            if root := next(filter(path.is_relative_to, roots), None):
                return root
        return None

    def author(self, hook: "Hook") -> str | None:
        """The person at the client, if it says."""
        return None

    def version(self, hook: "Hook") -> str | None:
        """Of the client."""
        return None

    def transcript(self, hook: "Hook") -> str | None:
        """None where the payloads themselves are to be recorded."""
        return hook.path("transcript_path")

    def subagent_transcript(self, hook: "Hook") -> str | None:
        return hook.path("agent_transcript_path")

    def subagent_transcripts(self, hook: "Hook") -> list[str]:
        is_subagent = hook.transcript and hook.text("agent_type")
        return list(filter(None, [is_subagent and self.subagent_transcript(hook)]))

    def prompt(self, hook: "Hook") -> str:
        return hook.text("prompt")

    def tool_call(self, hook: "Hook") -> tuple[str, Any]:
        """The tool's name and arguments."""
        return hook.text("tool_name") or "unknown", parse_nested(hook.payload.get("tool_input"))

    def tool_result(self, hook: "Hook") -> Any:
        payload = hook.payload
        return next((payload[name] for name in self.result_fields if name in payload), None)

    def agent_message(self, hook: "Hook") -> str:
        """What the agent said at the end of its turn, if this hook is about that."""
        # The SubagentStop with no type is the client's own, and carries a compaction summary.
        ends = hook.event == "Stop" or (hook.event == "SubagentStop" and hook.text("agent_type"))
        return hook.text("last_assistant_message") if ends else ""

    def context_reply(self, hook: "Hook", context: str) -> Data:
        """Exactly the client's shape: one unknown key can make it discard everything."""
        return {"hookSpecificOutput": {"hookEventName": hook.event, "additionalContext": context}}

    def refusal_reply(self, hook: "Hook", reason: str) -> Data:
        """What makes the client drop the call, and give the agent the reason."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": hook.event, **decision}}


class Hook(msgspec.Struct, frozen=True):
    """One call of the hook. Its payload is raw, so it must not reach a disk."""

    client: str
    protocol: HookProtocol
    event: str
    """By its standard name, where it has one."""
    session: str
    """As the payload names it, which in a subagent is mostly the parent's."""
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

    def path(self, name: str) -> str | None:
        """The field as an absolute path, if it holds a path."""
        path = self.text(name)
        return os.path.join(self.folder, os.path.expanduser(path)) if is_path(path) else None

    @property
    def own_session(self) -> str:
        return self.protocol.lineage(self)[0]

    @property
    def parent_session(self) -> str | None:
        return self.protocol.lineage(self)[1]

    @property
    def is_about_a_call(self) -> bool:
        return self.event == "PreToolUse" or self.event in self.protocol.tool_events

    @property
    def turn(self) -> str:
        return next(filter(None, map(self.text, self.protocol.turn_fields)), "")

    @property
    def transcript(self) -> str | None:
        return self.protocol.transcript(self)

    @property
    def transcripts(self) -> list[str]:
        """The session's, and those of its subagents that the hook points to."""
        return [*filter(None, [self.transcript]), *self.protocol.subagent_transcripts(self)]

    @property
    def takes_context(self) -> bool:
        return self.event in self.protocol.context_events

    def output(self, context: str) -> bytes:
        """What the hook prints to add this to the agent's context."""
        return msgspec.json.encode(self.protocol.context_reply(self, context)) + b"\n"

    def refusal(self, reason: str) -> bytes:
        """What the hook prints to stop the call."""
        return msgspec.json.encode(self.protocol.refusal_reply(self, reason)) + b"\n"


def as_response(result: "Result") -> Data:
    """What a reader makes of a tool's output, in the fields of a standard payload."""
    stopped = result.status == "unfinished"
    return {"output": result.text, "exit_code": result.exit_code, "interrupted": stopped}


def is_path(value: object) -> bool:
    return isinstance(value, str) and bool(value) and value.replace(" ", "_").isprintable()


def parse_nested(value: Any) -> Any:
    """The object that a string holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value
