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


_CURSOR_ROW = {"role": "user", "message": {"content": "<user_query>Fix the cart.</user_query>"}}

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
}
