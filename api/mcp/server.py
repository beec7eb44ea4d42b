"""The tools on the official SDK, as Streamable HTTP. It keeps no sessions between requests."""

import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from yesterlog.api.mcp import tools
from yesterlog.api.mcp.calls import Caller, McpTool, Profile, ToolReply
from yesterlog.api.mcp.harness_mem import tools as harness_mem
from yesterlog.api.memory import Memory
from yesterlog.api.problems import describe, log
from yesterlog.api.work_queue import Busy, WorkQueue
from yesterlog.events.errors import YesterlogError
from yesterlog.events.sources.client_names import CLIENT_NAMES

PROFILES = {"/mcp": tools.PROFILE, "/mcp/harness-mem": harness_mem.PROFILE}
PROJECT_HEADER = "yesterlog-project"
AGENT_HEADER = "yesterlog-agent"

RequestGate = Callable[[Request, str | Path | None, bool], Memory]
"""A `calls.Gate` that sees the HTTP request too."""

_VERSION = version("yesterlog")
_BUSY = "yesterlog.busy"


class Endpoints:
    """`routes` check no token, Host or Origin, so they belong behind a guard that does."""

    def __init__(self, gate: RequestGate, queue: WorkQueue) -> None:
        self._gate = gate
        self._queue = queue
        self._managers = {
            path: StreamableHTTPSessionManager(
                self._server(profile), json_response=True, stateless=True
            )
            for path, profile in PROFILES.items()
        }
        self.routes = [Route(path, _Endpoint(self._managers[path])) for path in PROFILES]

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        """Requests are served while this is open, which it can be once."""
        async with AsyncExitStack() as stack:
            for manager in self._managers.values():
                await stack.enter_async_context(manager.run())
            yield

    def _server(self, profile: Profile) -> Server[Any]:
        async def list_tools(context: object, params: object) -> types.ListToolsResult:
            return types.ListToolsResult(tools=[declared(tool) for tool in profile.tools])

        async def call_tool(
            context: ServerRequestContext[Any], params: types.CallToolRequestParams
        ) -> types.CallToolResult:
            assert isinstance(context.request, Request)
            if params.name not in (names := [tool.name for tool in profile.tools]):
                message = f"Unknown tool: {params.name[:80]!r}; there are {', '.join(names)}"
                raise MCPError(types.INVALID_PARAMS, message)
            meta = (context.params or {}).get("_meta") or {}
            reply = await self._answer(profile, params, context.request, meta)
            return types.CallToolResult(
                content=[types.TextContent(text=reply.text.encode(errors="replace").decode())],
                is_error=reply.failed,
                structured_content=reply.structured,
            )

        return Server(
            "yesterlog",
            version=_VERSION,
            instructions=profile.instructions,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )

    async def _answer(
        self,
        profile: Profile,
        params: types.CallToolRequestParams,
        request: Request,
        meta: Mapping[str, Any],
    ) -> ToolReply:
        client = _text(meta.get(types.CLIENT_INFO_META_KEY), "name")
        caller = Caller(
            gate=lambda project, writes: self._gate(request, project, writes),
            project=_header(request, PROJECT_HEADER),
            agent=_agent(client or _header(request, AGENT_HEADER)),
            session=_text(meta, "threadId") or _text(meta, "sessionId"),
            traceparent=_text(meta, "traceparent") or request.headers.get("traceparent"),
        )
        try:
            arguments = params.arguments or {}
            return await self._queue.run(lambda: profile.call(params.name, arguments, caller))
        except YesterlogError as error:
            request.scope[_BUSY] = isinstance(error, Busy)
            return profile.failure(str(error))
        except Exception as error:
            log(f"an MCP tool: {describe(error)}", error)
            return profile.failure(f"{describe(error)}; the daemon's log has the details")


class _Endpoint:
    """The SDK's handler, with a full queue told as on every other route."""

    def __init__(self, manager: StreamableHTTPSessionManager) -> None:
        self._manager = manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_status(message: Message) -> None:
            if message["type"] == "http.response.start" and scope.get(_BUSY):
                headers = [*message["headers"], (b"retry-after", b"1")]
                message = {**message, "status": 503, "headers": headers}
            await send(message)

        await self._manager.handle_request(scope, receive, send_status)


def endpoints_of(memory: Memory, queue: WorkQueue) -> Endpoints:
    """For the home's owner, who may do anything."""
    return Endpoints(lambda request, project, writes: memory, queue)


def declared(tool: McpTool) -> types.Tool:
    """The tool as clients are told of it."""
    # Codex asks for approval unless a tool is read-only, or neither destructive nor open-world.
    hints = types.ToolAnnotations(
        read_only_hint=not tool.writes, destructive_hint=False, open_world_hint=False
    )
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema(),
        annotations=hints,
        _meta={"anthropic/alwaysLoad": True} if tool.always_load else None,
    )


def _header(request: Request, name: str) -> str | None:
    raw = request.headers.get(name, "").encode("latin-1").decode(errors="surrogateescape")
    return unquote(raw, errors="surrogateescape") or None


def _text(fields: object, name: str) -> str | None:
    value = fields.get(name) if isinstance(fields, Mapping) else None
    return value if isinstance(value, str) else None


def _agent(client: str | None) -> str | None:
    """The name that the client's transcripts are recorded under."""
    return client and next(
        (name for name in CLIENT_NAMES if re.match(rf"{name}(?![a-z])", client.lower())), client
    )
