"""Checks Host, Origin and the token of every HTTP request, whatever its route."""

import hmac
from collections.abc import Callable, Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_REPLY_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status, headers)


def bearer(headers: Headers) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        *,
        token: str | None,
        hosts: Collection[str],
        on_use: Callable[[str], None],
        admits: Callable[[str, str, str], bool] = lambda method, path, secret: False,
    ) -> None:
        """With no token, checking tokens is left to the app.

        `admits` may let in a request that lacks the token, but never a foreign Host or Origin.
        """
        if token == "":
            raise ValueError("the HTTP API needs a token")
        self._app = app
        self._token = None if token is None else token.encode()
        self._hosts = {host.lower() for host in hosts}
        self._on_use = on_use
        self._admits = admits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _REPLY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if refused := self._refuse(scope):
            await refused(scope, receive, send_with_headers)
            return
        try:
            await self._app(scope, receive, send_with_headers)
        finally:
            self._on_use(scope.get("method", ""))

    def _refuse(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if _host_name(host) not in self._hosts:
            return refusal(403, "this server does not answer to that Host")
        # A page on another port of this machine is a foreign origin too.
        if any(o not in (f"http://{host}", f"https://{host}") for o in headers.getlist("origin")):
            return refusal(403, "requests from another Origin are refused")
        if self._token is None:
            return None
        secret = bearer(headers)
        is_ours = hmac.compare_digest(secret.encode(), self._token)
        if not (is_ours or self._admits(scope.get("method", ""), scope["path"], secret)):
            message = "send `Authorization: Bearer TOKEN`; the token is in the home's daemon/token"
            return refusal(401, message, {"WWW-Authenticate": "Bearer"})
        return None


def _host_name(host: str) -> str | None:
    try:
        parts = urlsplit(f"//{host}")
        return parts.hostname if parts.netloc == host and "@" not in host else None
    except ValueError:
        return None
