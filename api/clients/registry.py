"""The table of clients."""

from pathlib import Path

from yesterlog.api.clients.claude_code import ClaudeCode
from yesterlog.api.clients.codex.client import Codex
from yesterlog.api.clients.common.client import Client
from yesterlog.api.clients.common.config_files import Data
from yesterlog.api.clients.copilot import Copilot
from yesterlog.api.clients.cursor import Cursor
from yesterlog.api.clients.gemini import Gemini
from yesterlog.api.clients.opencode.client import OpenCode
from yesterlog.api.clients.pi.client import Pi
from yesterlog.processors.delivery.loaded_rules import Loads

# A new client goes at the end: see `sender_of`.
CLIENTS: tuple[Client, ...] = (
    ClaudeCode(),
    Codex(),
    OpenCode(),
    Cursor(),
    Pi(),
    Gemini(),
    Copilot(),
)


def sender_of(payload: Data) -> Client:
    """The last client that recognises a hook's payload, as later ones imitate the first."""
    return next(client for client in reversed(CLIENTS) if client.hooks.recognises(payload))


def loaded_by(name: str | None, folder: Path | None = None) -> Loads:
    """The rules files that the client of this name reads by itself; none if it is no client."""
    named = (client for client in CLIENTS if name in (client.name, *client.aliases))
    return next((Loads(each.loads, folder) for each in named), Loads())
