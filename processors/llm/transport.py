"""How a request reaches a model: what a server and a command have in common."""

from typing import NamedTuple, Protocol


class ModelRequest(NamedTuple):
    instructions: str
    data: str
    most_tokens: int


class ModelReply(NamedTuple):
    text: str
    """Empty if the model refused."""
    tokens: int | None = None
    output_tokens: int = 0
    """How many of `tokens` the model wrote."""
    cut: bool = False
    """It reached `most_tokens`."""
    refusal: str | None = None
    """Why the request was turned away. Sending the same one again would not help."""
    status: int | None = None
    """Of a refusal that may be the settings' fault, and not the text's."""


class Outage(Exception):
    """No reply. The message is ours: a server's own might repeat a key or recorded text."""

    def __init__(
        self,
        cause: str,
        *,
        maybe_billed: bool = False,
        status: int | None = None,
        retry_after: float | None = None,
        detail: str = "",
    ) -> None:
        super().__init__(cause)
        self.maybe_billed = maybe_billed
        self.status = status
        self.retry_after = retry_after
        """Seconds, if the server named them."""
        self.detail = detail
        """A command's own last words. They may be shown, and are never stored."""


class TooSlow(Outage):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"no reply within {seconds:g} seconds", maybe_billed=True)


class Transport(Protocol):
    @property
    def name(self) -> str: ...

    def problem(self) -> str | None:
        """Why no request can be sent from this process, if that is so."""

    def complete(self, request: ModelRequest) -> ModelReply:
        """Raises Outage."""
