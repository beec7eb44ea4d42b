"""Who answers for the language model: the configured server, a coding client or a command."""

import shlex
from typing import TYPE_CHECKING

import msgspec

from yesterlog.api.settings import Settings
from yesterlog.events.clock import Clock
from yesterlog.events.errors import InvalidInput
from yesterlog.events.log.store import Log

if TYPE_CHECKING:
    from yesterlog.api.clients.common.client import Client
    from yesterlog.processors.llm.model import LanguageModel
    from yesterlog.processors.llm.transport import Transport

SERVER = "server"
# In the log's state, not the settings, so that a running daemon sees it withdrawn at once.
_CONSENT = "consent:learn"


class Choice(msgspec.Struct, frozen=True):
    client: str = ""
    """A client's name, or `server`."""
    command: tuple[str, ...] = ()

    @classmethod
    def of_client(cls, name: str) -> "Choice":
        name = name.strip().lower()
        return cls(name if name == SERVER else _client(name).name)

    @classmethod
    def of_command(cls, line: str) -> "Choice":
        from yesterlog.processors.llm.command import split_command

        try:
            words = split_command(line)
        except ValueError as error:
            raise InvalidInput(f"the command cannot be read: {error}") from error
        if not words:
            raise InvalidInput("the command is empty")
        return cls(command=tuple(words))

    def describe(self, settings: Settings) -> str:
        from yesterlog.processors.llm.clients import DEFAULT_URLS

        if self.command:
            return f"the command `{shlex.join(self.command)}`"
        if self.client == SERVER and (model := settings.model):
            return f"{model.name} at {model.base_url or DEFAULT_URLS.get(model.api)}"
        client = _client(self.client)
        return f"{client.title} (`{shlex.join(client.answers[:2])}`, under your own login)"


def consent(log: Log) -> Choice | None:
    """Whom the user allows to be asked after sessions end."""
    return msgspec.json.decode(log.state(_CONSENT) or b"null", type=Choice | None)


def set_consent(log: Log, clock: Clock, choice: Choice | None) -> None:
    from yesterlog.processors.llm.usage import Meter

    with Meter(log, clock).change() as usage:
        log.set_state(_CONSENT, msgspec.json.encode(choice))
        usage.recover()  # whoever failed is no longer the one to be asked


def open_model(
    choice: Choice, settings: Settings, log: Log, clock: Clock, *, attended: bool = False
) -> "LanguageModel":
    from yesterlog.processors.llm.model import LanguageModel

    cap = (settings.model or settings.learning).daily_tokens
    return LanguageModel(_transport(choice, settings), cap, log, clock, attended=attended)


def _transport(choice: Choice, settings: Settings) -> "Transport":
    if choice.client == SERVER:
        from yesterlog.processors.llm.clients import Server

        if settings.model is None:
            raise InvalidInput("no server is configured: the settings have no `[model]` table")
        return Server(settings.model)
    from yesterlog.processors.llm.command import Command

    seconds = settings.learning.timeout_seconds
    if words := choice.command:
        return Command(words[0].rpartition("/")[2], words[0], lambda: (words[1:], {}), seconds)
    client = _client(choice.client)
    return Command(client.name, client.answers[0], client.answering, seconds)


def _client(name: str) -> "Client":
    from yesterlog.api.clients.registry import CLIENTS

    able = [client for client in CLIENTS if client.answers]
    for client in able:
        if name in (client.name, *client.aliases):
            return client
    names = ", ".join(client.name for client in able)
    raise InvalidInput(f"{name[:40]!r} cannot be asked; give {names} or {SERVER}, or a command")
