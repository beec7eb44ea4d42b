"""One request through an official client, with a deadline and none of its ambient settings."""

import os
import time
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, Protocol
from urllib.parse import urlsplit

from yesterlog.processors.llm.transport import ModelReply, ModelRequest, Outage, TooSlow

DEFAULT_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_ALLOWED_HEADERS = frozenset(
    {"accept", "accept-encoding", "anthropic-version", "connection", "content-length"}
    | {"content-type", "host", "user-agent"}
)
# Given no key, a client would look for one in the environment and on disk.
_PLACEHOLDER_KEY = "unused"
_NO_PROXIES = dict.fromkeys(("http://", "https://", "all://"))
_BAD_REQUEST = (400, 422)
_REFUSED_INPUT = ("content_filter", "context_length_exceeded")


class ModelEndpoint(Protocol):
    """The `[model]` table of the settings."""

    @property
    def name(self) -> str: ...
    @property
    def api(self) -> str: ...
    @property
    def base_url(self) -> str | None: ...
    @property
    def api_key_env(self) -> str | None: ...
    @property
    def timeout_seconds(self) -> float: ...


class Server:
    def __init__(self, endpoint: ModelEndpoint) -> None:
        self.name = endpoint.name
        self._endpoint = endpoint

    def problem(self) -> str | None:
        return setup_problem(self._endpoint)

    def complete(self, request: ModelRequest) -> ModelReply:
        return complete(self._endpoint, request)


def setup_problem(endpoint: ModelEndpoint) -> str | None:
    """Why no request can be sent from this process, if that is so."""
    from importlib.util import find_spec

    if endpoint.api not in DEFAULT_URLS:
        return f"model.api is {endpoint.api!r}; it must be 'openai' or 'anthropic'"
    if find_spec(endpoint.api) is None:
        return f"the {endpoint.api} client is missing: install Yesterlog with its `llm` extra"
    if endpoint.base_url and not endpoint.base_url.startswith(("http://", "https://")):
        return "model.base_url must start with http:// or https://"
    if not endpoint.api_key_env and not endpoint.base_url:
        return "set model.api_key_env to the name of the variable that holds the key"
    if endpoint.api_key_env and not _key(endpoint):
        return "the variable that model.api_key_env names is not set"
    return None


def complete(endpoint: ModelEndpoint, request: ModelRequest) -> ModelReply:
    """Raises Outage."""
    import asyncio  # here, since every command and the daemon's start would wait for it
    from concurrent.futures import ThreadPoolExecutor

    # A thread of its own, as the caller's may be running an event loop already.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, _complete(endpoint, request)).result()


async def _complete(endpoint: ModelEndpoint, request: ModelRequest) -> ModelReply:
    ask = _ask_anthropic if endpoint.api == "anthropic" else _ask_openai
    try:
        return await ask(endpoint, request)
    except TimeoutError as error:
        raise TooSlow(endpoint.timeout_seconds) from error
    except Exception as error:
        status = getattr(error, "status_code", None)
        cause = f"the server answered HTTP {status}"
        if status == 413 or getattr(error, "code", None) in _REFUSED_INPUT:
            return ModelReply("", 0, refusal=cause)
        if status in _BAD_REQUEST:
            return ModelReply("", 0, refusal=cause, status=status)
        if status:
            raise Outage(cause, status=status, retry_after=_retry_after(error)) from error
        if type(error).__name__ == "APIConnectionError":
            raise Outage("the server cannot be reached") from error
        cause = f"the server's answer is not that of the {endpoint.api} API"
        raise Outage(f"{cause} ({type(error).__name__})", maybe_billed=True) from error


async def _ask_openai(endpoint: ModelEndpoint, request: ModelRequest) -> ModelReply:
    import asyncio

    import openai

    options = _client_options(endpoint, openai.DefaultAsyncHttpxClient)
    # OpenAI has renamed the limit; compatible servers know the old name best.
    official = options["base_url"].rstrip("/") == DEFAULT_URLS["openai"]
    limit: Any = {"max_completion_tokens" if official else "max_tokens": request.most_tokens}
    async with openai.AsyncOpenAI(**options) as client, asyncio.timeout(endpoint.timeout_seconds):
        answer = await client.chat.completions.create(
            model=endpoint.name,
            messages=[
                {"role": "system", "content": request.instructions},
                {"role": "user", "content": request.data},
            ],
            **limit,
        )
    tokens = answer.usage.total_tokens if answer.usage else None
    written = answer.usage.completion_tokens if answer.usage else None
    text = str(answer.choices[0].message.content or "")
    cut = answer.choices[0].finish_reason == "length"
    return ModelReply(text, int(tokens or 0) or None, int(written or 0), cut)


async def _ask_anthropic(endpoint: ModelEndpoint, request: ModelRequest) -> ModelReply:
    import asyncio

    import anthropic

    options = _client_options(endpoint, anthropic.DefaultAsyncHttpxClient)
    client = anthropic.AsyncAnthropic(open_telemetry=False, **options)
    async with client, asyncio.timeout(endpoint.timeout_seconds):
        answer = await client.messages.create(
            model=endpoint.name,
            system=request.instructions,
            messages=[{"role": "user", "content": request.data}],
            max_tokens=request.most_tokens,
        )
    text = "".join(block.text for block in answer.content if block.type == "text")
    tokens = answer.usage.input_tokens + answer.usage.output_tokens if answer.usage else 0
    written = answer.usage.output_tokens if answer.usage else 0
    text = "" if answer.stop_reason == "refusal" else text
    return ModelReply(text, int(tokens) or None, int(written), answer.stop_reason == "max_tokens")


def _retry_after(error: Any) -> float | None:
    """The header holds seconds, or a date."""
    from email.utils import parsedate_to_datetime

    value = error.response.headers.get("retry-after", "").strip()
    with suppress(ValueError, OverflowError):
        is_number = value.replace(".", "", 1).isdecimal()
        return float(value) if is_number else parsedate_to_datetime(value).timestamp() - time.time()
    return None


def _client_options(endpoint: ModelEndpoint, http_client: Any) -> dict[str, Any]:
    async def keep_only_our_headers(request: Any) -> None:
        # The clients add an organisation, a project and any custom headers from the environment.
        for name in set(request.headers) - _ALLOWED_HEADERS:
            del request.headers[name]
        if key := _key(endpoint):
            request.headers["Authorization"] = f"Bearer {key}"

    url = endpoint.base_url or DEFAULT_URLS[endpoint.api]
    # A proxy cannot reach this machine's loopback, and must not see what was meant to stay here.
    direct = {"trust_env": False, "mounts": _NO_PROXIES} if _is_loopback(url) else {}
    hooks = {"request": [keep_only_our_headers]}
    return {
        "api_key": _PLACEHOLDER_KEY,
        "base_url": url,
        "max_retries": 0,
        "timeout": None,  # theirs is for each read; the deadline covers the whole request
        "http_client": http_client(event_hooks=hooks, follow_redirects=False, **direct),
    }


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host.rpartition(".")[2] == "localhost"


def _key(endpoint: ModelEndpoint) -> str:
    return os.environ.get(endpoint.api_key_env, "").strip() if endpoint.api_key_env else ""
