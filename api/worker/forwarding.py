"""Passes a request to its partition's owner, which checks the token again."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from starlette.requests import Request
from starlette.responses import Response

from yesterlog.api.worker.access import NotReady
from yesterlog.events.telemetry import tracing
from yesterlog.processors.worker.stream import Stream

FORWARDED = "yesterlog-forwarded"

_PASSED_ON = ("authorization", "accept", "content-type", "mcp-", "yesterlog-", "trace")
_PASSED_BACK = ("content-type", "retry-after", "www-authenticate", "mcp-")
_TIMEOUT = aiohttp.ClientTimeout(total=120, sock_connect=2)


class Forwarder:
    _session: aiohttp.ClientSession

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    @property
    def settled(self) -> bool:
        return not self._stream.seconds_unsettled()

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        # Shorter than the five seconds after which the other side hangs up.
        connector = aiohttp.TCPConnector(keepalive_timeout=3)
        async with aiohttp.ClientSession(connector=connector, timeout=_TIMEOUT) as self._session:
            yield

    async def forward(self, request: Request, body: bytes, partition: int) -> Response:
        owner = self._stream.owner(partition)
        # One hop at most: two workers may each think, for a moment, that the other owns it.
        if owner is None or FORWARDED in request.headers:
            raise NotReady("the project is moving to another worker")
        with tracing.continuing(request.headers.get("traceparent")), tracing.span("forward"):
            sending = asyncio.create_task(self._send(owner, request, body))
            try:
                # A frozen owner never hangs up, but it loses the partition.
                while self._stream.owner(partition) in (owner, None) and not sending.done():
                    await asyncio.wait([sending], timeout=1)
                return await asyncio.wait_for(sending, 0)
            except (aiohttp.ClientError, TimeoutError) as error:
                raise NotReady("the project's worker did not answer") from error
            finally:
                sending.cancel()

    async def _send(self, owner: str, request: Request, body: bytes) -> Response:
        headers = {
            name: value.encode("latin-1").decode(errors="replace")
            for name, value in request.headers.items()
            if name.startswith(_PASSED_ON)
        }
        headers[FORWARDED] = "1"
        if traceparent := tracing.current_traceparent():
            headers["traceparent"] = traceparent
        async with self._session.request(
            request.method,
            owner.rstrip("/") + request.scope["path"],
            params=request.query_params.multi_items(),
            data=body or None,
            headers=headers,
            allow_redirects=False,
        ) as reply:
            kept = {n: v for n, v in reply.headers.items() if n.lower().startswith(_PASSED_BACK)}
            return Response(await reply.read(), reply.status, kept)
