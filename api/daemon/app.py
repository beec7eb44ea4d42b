"""What the daemon serves on its port: the HTTP API, MCP and the viewer, as one ASGI app."""

import socket
from collections.abc import Callable, Collection

import msgspec
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from yesterlog.api.http.endpoints import endpoint_of, explain, json_reply
from yesterlog.api.http.guard import LOOPBACK, Guard
from yesterlog.api.http.openapi import describe_api
from yesterlog.api.http.routes import ROUTES
from yesterlog.api.memory import Memory
from yesterlog.api.viewer.access import Access
from yesterlog.api.viewer.site import Site
from yesterlog.api.work_queue import WorkQueue
from yesterlog.events.errors import YesterlogError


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
    viewer = Site(Access(memory.home, token), memory, queue)

    app = Starlette(
        routes=[
            routing.Route(
                "/openapi.json", lambda _: json_reply(msgspec.json.encode(describe_api()))
            ),
            *(
                routing.Route(route.path, endpoint_of(route, memory, queue), methods=[route.method])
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
    """Blocks for good."""
    import uvicorn

    from yesterlog.api.http.server_config import server_config

    uvicorn.Server(server_config(app)).run([listener])
