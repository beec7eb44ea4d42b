"""The HTTP API of one Memory, as an ASGI app."""

import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from typing import NamedTuple

import msgspec
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp

from yesterlog.api.memory import Memory
from yesterlog.api.server.guard import LOOPBACK, Guard, refusal
from yesterlog.api.server.openapi import describe_api
from yesterlog.api.server.problems import describe, log
from yesterlog.api.server.routes import ROUTES, Route
from yesterlog.api.server.work_queue import Busy, WorkQueue
from yesterlog.api.viewer.access import Access
from yesterlog.api.viewer.site import Site
from yesterlog.events import tracing
from yesterlog.events.errors import InvalidInput, NotFound, StorageError, YesterlogError

MAX_REQUEST_BYTES = 16 * 2**20
_STATUSES = {InvalidInput: 400, NotFound: 404, Busy: 503, StorageError: 503}


class Part(NamedTuple):
    """More routes behind the same guard, such as MCP's."""

    routes: Sequence[routing.BaseRoute]
    lifespan: Callable[[], AbstractAsyncContextManager[object]] = nullcontext


def _mcp(memory: Memory, queue: WorkQueue) -> Part:
    from yesterlog.api.mcp.server import endpoints_of

    endpoints = endpoints_of(memory, queue)
    return Part(endpoints.routes, endpoints.lifespan)


PARTS: list[Callable[[Memory, WorkQueue], Part]] = [_mcp]


def build_app(
    memory: Memory,
    token: str,
    *,
    hosts: Collection[str] = LOOPBACK,
    queue: WorkQueue | None = None,
    on_use: Callable[[str], None] = lambda method: None,
) -> ASGIApp:
    """`hosts` are the names to answer to. `on_use` hears of each request that was let in."""
    queue = queue or WorkQueue()
    parts = [build(memory, queue) for build in PARTS]
    viewer = Site(Access(memory.home, token))

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for part in parts:
                await stack.enter_async_context(part.lifespan())
            yield

    app = Starlette(
        routes=[
            routing.Route(
                "/openapi.json", lambda _: json_reply(msgspec.json.encode(describe_api()))
            ),
            *(
                routing.Route(route.path, _endpoint(route, memory, queue), methods=[route.method])
                for route in ROUTES.values()
            ),
            *(route for part in parts for route in part.routes),
            *viewer.routes,
        ],
        exception_handlers=dict.fromkeys((YesterlogError, HTTPException), explain),
        lifespan=lifespan,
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

        def work() -> bytes:
            with tracing.continuing(request.headers.get("traceparent")):
                return msgspec.json.encode(route.call(memory, given))

        try:
            return json_reply(await queue.run(work))
        except YesterlogError:
            raise
        except Exception as error:
            log(f"{route.path}: {describe(error)}", error)
            return refusal(500, f"{describe(error)}; the daemon's log has the details")

    return endpoint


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
