"""The HTTP API of one Memory, as an ASGI app."""

import socket
from collections.abc import Awaitable, Callable, Collection

import msgspec
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp

from yesterlog.api.http.guard import LOOPBACK, Guard, refusal
from yesterlog.api.http.openapi import describe_api
from yesterlog.api.http.routes import ROUTES, Route
from yesterlog.api.memory import Memory
from yesterlog.api.problems import describe, log
from yesterlog.api.viewer.access import Access
from yesterlog.api.viewer.site import Site
from yesterlog.api.work_queue import Busy, WorkQueue
from yesterlog.events.errors import InvalidInput, NotFound, StorageError, YesterlogError
from yesterlog.events.telemetry import tracing

MAX_REQUEST_BYTES = 16 * 2**20
_STATUSES = {InvalidInput: 400, NotFound: 404, Busy: 503, StorageError: 503}


def build_app(
    memory: Memory,
    token: str,
    *,
    hosts: Collection[str] = LOOPBACK,
    queue: WorkQueue | None = None,
    on_use: Callable[[str], None] = lambda method: None,
) -> ASGIApp:
    """`hosts` are the names to answer to. `on_use` hears of each request that was let in."""
    from yesterlog.api.mcp.server import endpoints_of

    queue = queue or WorkQueue()
    mcp = endpoints_of(memory, queue)
    viewer = Site(Access(memory.home, token))

    app = Starlette(
        routes=[
            routing.Route(
                "/openapi.json", lambda _: json_reply(msgspec.json.encode(describe_api()))
            ),
            *(
                routing.Route(route.path, _endpoint(route, memory, queue), methods=[route.method])
                for route in ROUTES.values()
            ),
            *mcp.routes,
            *viewer.routes,
        ],
        exception_handlers=dict.fromkeys((YesterlogError, HTTPException), explain),
        lifespan=lambda app: mcp.lifespan(),
    )
    app.router.redirect_slashes = False
    return Guard(app, token=token, hosts=hosts, on_use=on_use, admits=viewer.admits)


def serve_app(app: ASGIApp, listener: socket.socket) -> None:
    """Blocks for good. No access log, since addresses may hold recorded text."""
    import uvicorn

    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
    )
    uvicorn.Server(config).run([listener])


def _endpoint(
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
