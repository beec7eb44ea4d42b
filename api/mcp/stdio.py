"""MCP on standard input and output, by relaying each request to the daemon.

The SDK takes seconds to import and the daemon has it loaded, so this module imports little. The
daemon keeps nothing between requests, so it may be replaced at any time.
"""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from yesterlog.api.ipc import client, control
from yesterlog.api.ipc.profiles import PATHS
from yesterlog.events.errors import YesterlogError

_ATTEMPTS = 3
_SECONDS_FOR_A_REPLY = 300
_PARSE_ERROR, _INVALID_REQUEST, _INTERNAL_ERROR = -32700, -32600, -32603

Message = dict[str, Any]


class StdioProxy:
    def __init__(self, home: str, profile: str, project: str | None) -> None:
        self._home = home
        self._connection = {
            "path": PATHS[profile],
            "project": project,
            "protocol": None,
            "client": None,
        }

    def replies(self, lines: Iterable[bytes]) -> Iterator[Message]:
        for line in lines:
            if line.strip() and (reply := self._reply(line)):
                yield reply

    def _reply(self, line: bytes) -> Message | None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return _error(None, _PARSE_ERROR, "the line is not JSON")
        if not isinstance(message, dict):
            return _error(None, _INVALID_REQUEST, "a message is one JSON object")
        if "method" not in message and ("result" in message or "error" in message):
            return None  # a server without sessions has no use for responses
        id = message.get("id") if type(message.get("id")) in (str, int) else None
        if message.get("jsonrpc") != "2.0" or not isinstance(message.get("method"), str):
            return _error(id, _INVALID_REQUEST, 'a request has "jsonrpc": "2.0" and a method')
        if "id" not in message:
            return None  # nor for notifications
        if id is None:
            return _error(None, _INVALID_REQUEST, "an id is a string or an integer")
        try:
            reply = self._ask(line, repeatable=message["method"] != "tools/call")
        except (YesterlogError, OSError) as error:
            return _error(message["id"], _INTERNAL_ERROR, f"Yesterlog is unavailable: {error}")
        if message["method"] == "initialize" and "result" in reply:
            self._connection["protocol"] = reply["result"]["protocolVersion"]
            self._connection["client"] = message["params"]["clientInfo"]["name"]
        return reply | {"id": message["id"]}

    def _ask(self, line: bytes, *, repeatable: bool) -> Message:
        request = f"mcp {json.dumps(self._connection)}\n".encode() + line
        for attempt in range(_ATTEMPTS):
            time.sleep(0.1 * attempt)
            control.ensure_running(self._home)
            try:
                received = client.exchange(self._home, request, _SECONDS_FOR_A_REPLY)
            except (ConnectionError, FileNotFoundError):
                continue  # it left before it had read the request
            if received.endswith(b"\n"):
                return _parsed(received[1:])
            if received and not repeatable:
                raise YesterlogError("the daemon ended in mid-call, which may have taken effect")
        raise YesterlogError("the daemon gives no answer; `yesterlog stop` makes way for a new one")


def _parsed(reply: bytes) -> Message:
    with suppress(ValueError):
        if isinstance(message := json.loads(reply), dict) and "jsonrpc" in message:
            return message
    return _error(None, _INVALID_REQUEST, reply.decode(errors="replace").strip())


def _error(id: object, code: int, message: str) -> Message:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}
