"""The viewer's own routes: its files, which hold nothing recorded, signing in, and its calls."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from yesterlog.api.http.endpoints import endpoint_of
from yesterlog.api.http.guard import bearer, refusal
from yesterlog.api.memory import Memory
from yesterlog.api.viewer.access import Access
from yesterlog.api.viewer.routes import ROUTES
from yesterlog.api.work_queue import WorkQueue

Endpoint = Callable[[Request], Awaitable[Response]]

STATIC = Path(__file__).with_name("static")

_SIGN_IN = "/viewer/key"
_CALLS = "/viewer/calls/"
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{what} 'none'" for what in ("base-uri", "form-action", "frame-ancestors")),
    # With no policy allowed, the browser refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}


class Site:
    def __init__(self, access: Access, memory: Memory, queue: WorkQueue) -> None:
        self._access = access
        self._files = {f"/viewer/{f.name}": f for f in STATIC.iterdir() if f.suffix in _TYPES}
        self._files["/"] = self._files.pop("/viewer/index.html")
        self.routes = [
            Route(_SIGN_IN, self._sign_in, methods=["POST"]),
            *(Route(path, self._file) for path in self._files),
            *(
                Route(
                    _CALLS + route.name,
                    self._for_browsers(endpoint_of(route, memory, queue)),
                    methods=[route.method],
                )
                for route in ROUTES
            ),
        ]

    def admits(self, method: str, path: str, secret: str) -> bool:
        """Whether a request that lacks the token may go on."""
        if path in self._files:
            return method in ("GET", "HEAD")
        return path == _SIGN_IN or (path.startswith(_CALLS) and self._access.is_key(secret))

    def _for_browsers(self, endpoint: Endpoint) -> Endpoint:
        async def checked(request: Request) -> Response:
            if not self._access.is_key(bearer(request.headers)):
                return refusal(403, "this is for a browser that `yesterlog ui` has signed in")
            return await endpoint(request)

        return checked

    def _file(self, request: Request) -> Response:
        file = self._files[request.scope["path"]]
        return Response(file.read_bytes(), headers=_HEADERS, media_type=_TYPES[file.suffix])

    def _sign_in(self, request: Request) -> Response:
        if key := self._access.redeem(bearer(request.headers)):
            return JSONResponse({"key": key})
        message = "this link was used already, or is too old; `yesterlog ui` makes a new one"
        return refusal(401, message, {"WWW-Authenticate": "Bearer"})
