"""A proxy on loopback between a coding client and its model.

Every request passes it, those of subagents too. So it can count tokens in one way for each client,
keep to the ceilings in the middle of a task, pin the model, and keep the key from the agent.
"""

import contextlib
import http.client
import os
import re
import secrets
import threading
import urllib.error
import urllib.request
from collections.abc import Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import msgspec

from evals.experiments.budget import Budget, Stopped
from evals.experiments.chat import BYTES_PER_TOKEN
from evals.experiments.config import Model, Usage
from yesterlog.processors.llm.clients import DEFAULT_URLS

_ROUTES = {"anthropic": "/v1/messages", "openai": "/chat/completions"}
_PASSED_ON = ("accept", "anthropic-beta", "anthropic-version", "content-type", "user-agent")
_TOO_LONG = re.compile(rb"too long|context.(length|window)")
_MEMORY = re.compile(r"<(yesterlog-memory|records)[ >].*?</\1>", re.DOTALL)


class Meter(ThreadingHTTPServer):
    """`with Meter(model, budget) as meter`: give the client `meter.url` and `meter.token`."""

    daemon_threads = False  # so that closing waits for the last request to be counted

    def __init__(self, model: Model, budget: Budget) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model, self.budget = model, budget
        self.url, self.token = f"http://127.0.0.1:{self.server_port}", secrets.token_hex(16)
        self.requests: list[Usage] = []
        self.answered = False
        self.stop: str | None = None
        """Why the client must be ended now."""
        self.outage: str | None = None
        """Why the latest request failed, if it was not the task's fault."""

    def __enter__(self) -> "Meter":
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The key goes to the named server only."""

    def redirect_request(self, *arguments: object) -> None:
        return None


class _Handler(BaseHTTPRequestHandler):
    server: Meter
    timeout = 60

    def do_POST(self) -> None:
        meter, model = self.server, self.server.model
        content = self.rfile.read(int(self.headers["Content-Length"] or 0))
        offered = self.headers["x-api-key"], self.headers["Authorization"]
        if meter.token not in offered and f"Bearer {meter.token}" not in offered:
            return self.send_error(401)
        if self.path.partition("?")[0] != _ROUTES[model.api]:
            return self.send_error(404)
        try:
            body = msgspec.json.decode(content, type=dict[str, Any]) | {"model": model.name}
            most = body.get("max_tokens") or body.get("max_completion_tokens")
            booked = meter.budget.book(model, len(content), int(most or model.reply_tokens))
        except msgspec.DecodeError:
            return self.send_error(400)
        except Stopped as stop:
            meter.stop = str(stop)
            return self.send_error(403)
        if model.api == "openai" and body.get("stream"):
            body["stream_options"] = {"include_usage": True}
        used = Usage()
        try:
            if (answer := self._relay(body)) is not None:
                used = _usage(body, answer)
                meter.requests.append(used)
        finally:
            meter.budget.settle(model, booked, used)

    def _relay(self, body: dict[str, Any]) -> bytes | None:
        """As much of a successful answer as arrived."""
        meter, model = self.server, self.server.model
        headers = {name: self.headers[name] for name in _PASSED_ON if name in self.headers}
        if model.api_key_env:
            headers["Authorization"] = f"Bearer {os.environ[model.api_key_env].strip()}"
        url = (model.base_url or DEFAULT_URLS[model.api]).rstrip("/") + self.path
        request = urllib.request.Request(url, msgspec.json.encode(body), headers)
        try:
            opener = urllib.request.build_opener(_NoRedirects)
            response = opener.open(request, timeout=model.timeout_seconds)
        except urllib.error.HTTPError as refusal:
            response = refusal
        except (OSError, http.client.HTTPException):
            meter.outage = f"{model.name}: the server cannot be reached"
            self.send_error(502)
            return None
        status = response.status
        problem = f"{model.name}: the server answered HTTP {status}"
        meter.outage = None if status in (200, 413) else problem
        meter.answered |= status == 200
        if status in (401, 402, 403, 404):
            meter.stop = problem
        with response:
            answer = self._pass_on(status, response.headers.get_content_type(), response)
        return answer if status == 200 else None

    def _pass_on(self, status: int, content_type: str, lines: Iterable[bytes]) -> bytes:
        meter, parts = self.server, []
        broke_off = f"{meter.model.name}: the server's answer broke off"
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.end_headers()
        try:
            for line in lines:
                parts.append(line)
                if status == 400 and _TOO_LONG.search(line):
                    meter.outage = None
                elif line.startswith((b"event: error", b'data: {"error"')):
                    meter.outage = broke_off
                # An answer is paid for, and so read to its end, even if the client has gone.
                with contextlib.suppress(OSError):
                    self.wfile.write(line)
        except (OSError, http.client.HTTPException):
            meter.outage = broke_off
        return b"".join(parts)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _usage(body: dict[str, Any], answer: bytes) -> Usage:
    """The server's own counts, or else an estimate. Memory's share of them goes by length."""
    counts: dict[str, Any] = {}
    for part in re.findall(rb"^data:(.*)", answer, re.MULTILINE) or [answer]:
        with contextlib.suppress(msgspec.DecodeError):
            event = msgspec.json.decode(part, type=dict[str, Any])
            usage = event.get("usage") or (event.get("message") or {}).get("usage") or {}
            counts |= {name: count for name, count in usage.items() if count}
    texts = list(_texts(body))
    length = sum(map(len, texts))
    cached = counts.get("prompt_tokens_details", {}).get("cached_tokens") or 0
    usage = Usage(
        input=counts.get("input_tokens", counts.get("prompt_tokens", 0) - cached),
        output=counts.get("output_tokens", counts.get("completion_tokens", 0)),
        cache_read=counts.get("cache_read_input_tokens", cached),
        cache_write=counts.get("cache_creation_input_tokens", 0),
    )
    if not usage.total:
        usage = Usage(length // BYTES_PER_TOKEN, answer.count(b"\n\n"))
    memory = sum(len(block[0]) for text in texts for block in _MEMORY.finditer(text))
    return msgspec.structs.replace(usage, memory=round(usage.prompt * memory / length))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
