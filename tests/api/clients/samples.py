"""What the contract suite needs of each client: its payloads, and a file of its history."""

import json
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.daemons import claude, cursor
from tests.events.sources.support import SAMPLES


class Sample(NamedTuple):
    payload: Callable
    """Takes the client's name for an event, a folder, a session and further fields."""
    history_path: str
    """Under the user's home folder."""
    history: str


_NOW = "2026-03-02T09:00:00.000Z"
_CURSOR_ROW = {"role": "user", "message": {"content": "<user_query>Fix the cart.</user_query>"}}


def gemini(event, folder, session, **fields):
    path = str(folder.parent / "chats" / f"session-{session}.jsonl")
    return claude(event, folder, session, timestamp=_NOW, **fields) | {"transcript_path": path}


def copilot(event, folder, session, **fields):
    common = {"hook_event_name": event, "session_id": session, "cwd": str(folder)}
    return {**common, "timestamp": _NOW, **fields}


SAMPLE_OF = {
    "claude-code": Sample(
        claude,
        ".claude/projects/shop/s1.jsonl",
        (SAMPLES / "claude-code/main.jsonl").read_text(),
    ),
    "codex": Sample(
        partial(claude, turn_id="t1"),
        ".codex/sessions/2026/01/02/rollout-s1.jsonl",
        (SAMPLES / "codex/direct-tools.jsonl").read_text(),
    ),
    "opencode": Sample(
        partial(claude, client="opencode"),
        ".local/share/opencode/opencode.db",  # an export: formats are told apart by content
        (SAMPLES / "opencode/main.json").read_text(),
    ),
    "cursor": Sample(
        cursor,
        ".cursor/projects/shop/agent-transcripts/c1/c1.jsonl",
        json.dumps(_CURSOR_ROW) + "\n",
    ),
    "pi": Sample(
        partial(claude, client="pi"),
        ".pi/agent/sessions/--shop--/2026_s1.jsonl",
        (SAMPLES / "pi/main.jsonl").read_text(),
    ),
    "gemini": Sample(
        gemini,
        ".gemini/tmp/shop/chats/session-s1.jsonl",
        (SAMPLES / "gemini/main.jsonl").read_text(),
    ),
    "copilot": Sample(
        copilot,
        ".copilot/session-state/s9/events.jsonl",
        (SAMPLES / "copilot/main.jsonl").read_text(),
    ),
}
