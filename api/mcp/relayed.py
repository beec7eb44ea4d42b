"""The daemon's end of `yesterlog mcp`: hands a message from the local socket to the SDK."""

import asyncio
import json
from typing import Any
from urllib.parse import quote

from mcp import types
from mcp.shared.inbound import NAME_BEARING_METHODS, encode_header_value
from starlette.routing import Router
from starlette.types import Message

from yesterlog.api.mcp.server import AGENT_HEADER, PROJECT_HEADER, Endpoints, endpoints_of
from yesterlog.api.memory import Memory
from yesterlog.api.work_queue import WorkQueue


def answer(memory: Memory, queue: WorkQueue, request: bytes) -> bytes:
    """The JSON-RPC reply to `mcp CONNECTION`, a line break and a message. See stdio.py."""
    head, _, message = request.partition(b"\n")
    connection = json.loads(head.removeprefix(b"mcp "))
    headers = _headers(connection, json.loads(message))
    return asyncio.run(_post(endpoints_of(memory, queue), connection["path"], headers, message))


def _headers(connection: dict[str, Any], message: dict[str, Any]) -> dict[str, str]:
    """What an HTTP client of the same protocol generation would have sent."""
    params = message["params"] if isinstance(message.get("params"), dict) else {}
    meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
    method = str(message["method"])
    negotiated = None if method == "initialize" else connection["protocol"]
    headers = {
        "content-type": "application/json",
        "accept": "application/json, text/event-stream",
        "mcp-protocol-version": meta.get(types.PROTOCOL_VERSION_META_KEY) or negotiated,
        "mcp-method": method,
        "mcp-name": encode_header_value(str(params.get(NAME_BEARING_METHODS.get(method), ""))),
        PROJECT_HEADER: quote(connection["project"] or "", errors="surrogateescape"),
        AGENT_HEADER: quote(connection["client"] or "", errors="replace"),
    }
    return {name: str(value) for name, value in headers.items() if value}


async def _post(endpoints: Endpoints, path: str, headers: dict[str, str], body: bytes) -> bytes:
    incoming: asyncio.Queue[Message] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body})
    reply = bytearray()

    async def send(message: Message) -> None:
        reply.extend(message.get("body", b""))

    pairs = [(name.encode(), value.encode(errors="replace")) for name, value in headers.items()]
    scope = {"type": "http", "method": "POST", "path": path, "query_string": b"", "headers": pairs}
    async with endpoints.lifespan():
        await Router(endpoints.routes)(scope, incoming.get, send)
    return bytes(reply)
