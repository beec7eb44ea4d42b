"""A language model's server on loopback, speaking the OpenAI and Anthropic APIs from a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from yesterlog.api.settings import ModelSettings, Settings

STALL = object()
"""A reply that trickles in and never ends."""
REFUSAL = object()
CUT = object()
"""A reply that ends at the limit of tokens."""


class Call(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return self.body["messages"][-1]["content"]

    @property
    def data(self):
        """What the request quoted. A batch of lessons is no JSON, and gives nothing."""
        return json.loads(self.text) if self.text.startswith("{") else {}


class ScriptedModel:
    """`with ScriptedModel(reply) as model: Memory.open(home, settings=model.settings())`.

    `reply` may be changed at any time. It is text, a dict to send as JSON text, an HTTP status,
    bytes to send as the whole answer, STALL, REFUSAL, CUT, or a function from a Call to one.
    """

    def __init__(self, reply=None, tokens=100):
        self.reply = {"lessons": []} if reply is None else reply
        self.tokens = tokens
        self.calls, self.headers = [], {}
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **fields):
        model = ModelSettings(name="scripted", base_url=self.url, **fields)
        return Settings(embedder="none", model=model)

    def name_in(self, home, **fields):
        """Write the home's settings file, for the command line and the daemon."""
        table = {"name": "scripted", "base_url": self.url, **fields}
        home.mkdir(parents=True, exist_ok=True)
        lines = [f"{key} = {json.dumps(value)}" for key, value in table.items()]
        (home / "settings.toml").write_text("\n".join(["[model]", *lines, ""]))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        model.calls.append(call)
        reply = model.reply(call) if callable(model.reply) else model.reply
        if reply is STALL:
            self._stall(model.closing)
        elif isinstance(reply, int):
            self._send(reply, b'{"error": {"message": "scripted failure"}}')
        elif isinstance(reply, bytes):
            self._send(200, reply)
        else:
            text = json.dumps(reply) if isinstance(reply, dict) else reply
            shape = _anthropic if self.path.endswith("/messages") else _openai
            self._send(200, json.dumps(shape(text, model.tokens)).encode())

    def _send(self, status, content, length=None):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(length or len(content)))
        for name, value in self.server.model.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def _stall(self, closing):
        try:
            self._send(200, b" ", length=10**6)
            while not closing.wait(0.02):
                self.wfile.write(b" ")
        except OSError:
            pass  # the client gave up

    def log_message(self, *arguments):
        pass


def _openai(text, tokens):
    said = {"content": None, "refusal": "No."} if text is REFUSAL else {"content": text}
    said, end = ({"content": "{"}, "length") if text is CUT else (said, "stop")
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "finish_reason": end, "message": {"role": "assistant", **said}}],
        "usage": {"prompt_tokens": tokens - 1, "completion_tokens": 1, "total_tokens": tokens},
    }


def _anthropic(text, tokens):
    return {
        "id": "scripted",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [] if text in (REFUSAL, CUT) else [{"type": "text", "text": text}],
        "stop_reason": {REFUSAL: "refusal", CUT: "max_tokens"}.get(text, "end_turn"),
        "usage": {"input_tokens": tokens - 1, "output_tokens": 1},
    }
