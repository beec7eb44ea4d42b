"""A worker's HTTP and MCP. It checks the token, then answers or forwards to the owner."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import msgspec
from starlette import routing
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yesterlog.api.http.endpoints import answer, explain, json_reply, read_body
from yesterlog.api.http.guard import Guard, bearer, refusal
from yesterlog.api.http.routes import Route
from yesterlog.api.mcp.server import PROJECT_HEADER, Endpoints
from yesterlog.api.memory import Memory
from yesterlog.api.worker import calls
from yesterlog.api.worker.access import Forbidden, NotReady, Visit, visit_of
from yesterlog.api.worker.forwarding import Forwarder
from yesterlog.api.worker.homes import Homes
from yesterlog.api.worker.tokens import Grant, Tokens
from yesterlog.events.errors import InvalidInput, YesterlogError
from yesterlog.events.kafka.records import partition_of

_ADMITTED = "yesterlog.admitted"
_THREADS = 8


class _Admitted(NamedTuple):
    visit: Visit
    memory: Memory


class WorkerApp:
    def __init__(self, homes: Homes, tokens: Tokens, forwarder: Forwarder) -> None:
        self._homes = homes
        self._tokens = tokens
        self._forwarder = forwarder
        self._queue = calls.VisitQueue(_THREADS)
        self._mcp = Endpoints(_gate, self._queue)

    def asgi(self, hosts: Collection[str]) -> ASGIApp:
        @asynccontextmanager
        async def lifespan(app: Starlette) -> AsyncIterator[None]:
            async with self._mcp.lifespan(), self._forwarder.lifespan():
                yield

        app = Starlette(
            routes=[
                routing.Route("/health", self._health),
                *(routing.Route(r.path, self._route(r), methods=[r.method]) for r in calls.SERVED),
                *(
                    routing.Route(route.path, self._tools(route.app), methods=["POST"])
                    for route in self._mcp.routes
                ),
            ],
            exception_handlers={
                Forbidden: lambda request, error: refusal(403, str(error)),
                **dict.fromkeys((YesterlogError, HTTPException), explain),
            },
            lifespan=lifespan,
        )
        app.router.redirect_slashes = False
        return Guard(app, token=None, hosts=hosts, on_use=lambda method: None)

    async def _health(self, request: Request) -> Response:
        """It needs no token, so it names no project."""
        serving = self._homes.serving()
        partitions = {
            p.number: {"ready": p.number in serving, "behind": p.behind, "set_aside": p.set_aside}
            for p in self._homes.partitions()
            if p.owned
        }
        rebuilt = self._homes.owned <= serving.keys()
        ready = rebuilt and self._forwarder.settled and self._tokens.current
        reply = json_reply(msgspec.json.encode({"ready": ready, "partitions": partitions}))
        reply.status_code = 200 if ready else 503
        return reply

    def _route(self, route: Route) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            grant = self._grant(request)
            body = await read_body(request)
            fields = _object(body) if route.method == "POST" else dict(request.query_params)
            visit = visit_of(grant, calls.project_in_fields(fields) or _default_project(request))
            if route.name in calls.WRITES:
                visit.require_write()
            memory = self._memory(visit)
            if memory is None:
                return await self._forwarder.forward(request, body, self._partition(visit))
            call = partial(calls.call_route, route, memory, visit, fields)
            return await answer(request, self._queue, call, "worker")

        return endpoint

    def _tools(self, sdk: ASGIApp) -> Callable[[Request], Awaitable[ASGIApp]]:
        async def endpoint(request: Request) -> ASGIApp:
            grant = self._grant(request)
            body = await read_body(request)
            try:
                named = calls.project_in_call(_tool_arguments(body))
                visit = visit_of(grant, named or _default_project(request))
            except (Forbidden, InvalidInput) as error:
                # If it is a tool call, the gate raises this, and the model can read why.
                request.scope[_ADMITTED] = error
                return _with_body(sdk, body)
            memory = self._memory(visit)
            if memory is None:
                return await self._forwarder.forward(request, body, self._partition(visit))
            request.scope[_ADMITTED] = _Admitted(visit, memory)
            MutableHeaders(scope=request.scope)[PROJECT_HEADER] = quote(visit.project)
            return _with_body(sdk, body)

        return endpoint

    def _grant(self, request: Request) -> Grant:
        if not self._tokens.current:
            raise NotReady("tokens cannot be checked while Kafka is out of reach")
        token = bearer(request.headers)
        grant = self._tokens.grant_of(token) if token else None
        if grant is None:
            message = "the token is missing, wrong or revoked; send `Authorization: Bearer TOKEN`"
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        return grant

    def _partition(self, visit: Visit) -> int:
        return partition_of(visit.project, self._homes.topic.partitions)

    def _memory(self, visit: Visit) -> Memory | None:
        """None if the project is not this worker's."""
        number = self._partition(visit)
        memory = self._homes.serving().get(number)
        if memory is None and number in self._homes.owned:
            raise NotReady("the project's worker is catching up with the topic")
        return memory


def _gate(request: Request, project: str | Path | None, writes: bool) -> Memory:
    admitted: _Admitted | YesterlogError = request.scope[_ADMITTED]
    if isinstance(admitted, YesterlogError):
        raise admitted
    calls.enter_tool(admitted.visit, project, writes)
    return admitted.memory


def _default_project(request: Request) -> str:
    raw = request.headers.get(PROJECT_HEADER, "").encode("latin-1")
    return unquote(raw.decode(errors="replace"))


def _object(body: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(body, type=dict[str, Any])
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InvalidInput(f"not a valid request: {error}") from error


def _tool_arguments(body: bytes) -> object:
    message = _object(body)
    if message.get("method") != "tools/call" or not isinstance(message.get("params"), dict):
        raise InvalidInput("not a tool call")  # any worker can answer it
    return message["params"].get("arguments")


def _with_body(app: ASGIApp, body: bytes) -> ASGIApp:
    """The app, given again the body that has been read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await app(scope, receive_again, send)

    return respond
