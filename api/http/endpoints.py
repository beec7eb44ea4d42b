"""Turns a request into a call of its route, and the result or the error into a response."""

from collections.abc import Awaitable, Callable

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from yesterlog.api.http.guard import refusal
from yesterlog.api.http.routes import Route
from yesterlog.api.memory import Memory
from yesterlog.api.problems import describe, log
from yesterlog.api.work_queue import Busy, WorkQueue
from yesterlog.events.errors import InvalidInput, NotFound, StorageError, YesterlogError
from yesterlog.events.telemetry import tracing

MAX_REQUEST_BYTES = 16 * 2**20
_STATUSES = {InvalidInput: 400, NotFound: 404, Busy: 503, StorageError: 503}


def endpoint_of(
    route: Route, memory: Memory, queue: WorkQueue
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        given = await read_body(request) if route.method == "POST" else dict(request.query_params)
        return await answer(request, queue, lambda: route.call(memory, given), "daemon")

    return endpoint


async def answer(
    request: Request, queue: WorkQueue, call: Callable[[], object], server: str
) -> Response:
    """The call's result as JSON. `server` names the process whose log has a failure's details."""

    def work() -> bytes:
        with tracing.continuing(request.headers.get("traceparent")):
            return msgspec.json.encode(call())

    try:
        return json_reply(await queue.run(work))
    except YesterlogError:
        raise
    except Exception as error:
        log(f"{request.scope['path']}: {describe(error)}", error)
        return refusal(500, f"{describe(error)}; the {server}'s log has the details")


async def read_body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for part in request.stream():
            body += part
            if len(body) > MAX_REQUEST_BYTES:
                raise HTTPException(413, f"a request may have {MAX_REQUEST_BYTES:,} bytes at most")
    except ClientDisconnect as error:
        raise HTTPException(400, "the request broke off") from error
    return bytes(body)


def json_reply(body: bytes) -> Response:
    return Response(body, media_type="application/json")


async def explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    return refusal(status, str(error), {"Retry-After": "1"} if status == 503 else None)
