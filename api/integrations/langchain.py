"""Middleware for LangChain agents and Deep Agents. It needs the `langgraph` extra."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import takewhile
from typing import Annotated, Any, NotRequired, TypeVar

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr, ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime
from langgraph.types import Command
from msgspec import convert
from msgspec.structs import replace

from yesterlog.api.memory import Memory
from yesterlog.events.bodies.sessions import Tool
from yesterlog.events.errors import InvalidInput, YesterlogError
from yesterlog.events.ids import random_id
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.events.sources.wording import without_injected
from yesterlog.processors.delivery.context import Context

__all__ = ["YesterlogMiddleware"]

M = TypeVar("M", bound=BaseMessage)
ToolResult = ToolMessage | Command[Any]

_logger = logging.getLogger("yesterlog")


class State(AgentState[Any]):
    yesterlog_session: NotRequired[Annotated[str, PrivateStateAttr]]
    yesterlog_brief: NotRequired[Annotated[str, PrivateStateAttr]]
    yesterlog_notes: NotRequired[Annotated[dict[str, str], PrivateStateAttr]]
    """What goes with each prompt, by its message's id."""


class YesterlogMiddleware(AgentMiddleware[State, Any]):
    """Records an agent's steps, and gives it the context that hooks give a coding client.

    A thread is a session. Context is added to model requests, not to the user's messages.
    """

    state_schema = State

    def __init__(
        self, memory: Memory, *, project: ProjectRef = None, agent: str = "langchain"
    ) -> None:
        self._memory = memory
        self._project = memory.project_key(project)
        self._agent = agent
        self._after_summary = lru_cache(maxsize=256)(self._compose_after_summary)

    def before_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        thread = runtime.execution_info and runtime.execution_info.thread_id
        session = state.get("yesterlog_session") or str(thread or random_id())
        update: dict[str, Any] = {"yesterlog_session": session}
        with _only_logging_failures():
            if not self._is_on():
                return update | {"yesterlog_brief": "", "yesterlog_notes": {}}
            if not state.get("yesterlog_brief"):
                brief = self._memory.resume(project=self._project, session=session)
                update["yesterlog_brief"] = self._delivered(brief)
            present = {message.id for message in state["messages"]}
            notes = {id: n for id, n in state.get("yesterlog_notes", {}).items() if id in present}
            update["yesterlog_notes"] = notes
            for prompt in _new_prompts(state["messages"]):
                self._record(session, "user", prompt.text, prompt.id)
                context = self._memory.context_for_prompt(
                    prompt.text, project=self._project, session=session
                )
                if prompt.id and context.text:
                    notes[prompt.id] = self._delivered(context)
        return update

    async def abefore_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return self._after_model(request, handler(self._with_context(request)))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        response = await handler(await asyncio.to_thread(self._with_context, request))
        return await asyncio.to_thread(self._after_model, request, response)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        if refusal := self._refusal(request):
            return refusal
        try:
            result = handler(request)
        except Exception as error:
            return self._after_error(request, error)
        return self._after_tool(request, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        if refusal := await asyncio.to_thread(self._refusal, request):
            return refusal
        try:
            result = await handler(request)
        except Exception as error:
            return await asyncio.to_thread(self._after_error, request, error)
        return await asyncio.to_thread(self._after_tool, request, result)

    def after_agent(self, state: State, runtime: Runtime[Any]) -> None:
        with _only_logging_failures():
            self._memory.extract()  # there may be no daemon to do it

    async def aafter_agent(self, state: State, runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _with_context(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        state: Any = request.state
        brief, notes = state.get("yesterlog_brief", ""), state.get("yesterlog_notes", {})
        with _only_logging_failures():
            summary = next(filter(_is_summary, reversed(request.messages)), None)
            if summary and self._is_on():
                brief = self._after_summary(_session(state), hash(summary.text)) or brief
        messages = [_extended(message, notes.get(message.id)) for message in request.messages]
        if not brief:
            return request.override(messages=messages)
        system = _extended(request.system_message or SystemMessage(""), brief)
        return request.override(messages=messages, system_message=system)

    def _compose_after_summary(self, session: str, summary: int) -> str:
        """`summary` only tells one summary from the next, for the cache."""
        context = self._memory.context_after_compaction(session=session, project=self._project)
        return self._delivered(context)

    def _after_model(
        self, request: ModelRequest[Any], response: ModelResponse[Any]
    ) -> ModelResponse[Any]:
        with _only_logging_failures():
            for message in response.result:
                if isinstance(message, AIMessage) and self._is_on():
                    self._record(_session(request.state), "assistant", message.text, message.id)
        return response

    def _refusal(self, request: ToolCallRequest) -> ToolMessage | None:
        call, session = request.tool_call, _session(request.state)
        tool = _in_the_project(Tool(call["name"], call["args"], files=_files(call["args"])))
        with _only_logging_failures():
            refusal = self._memory.refusal_of(tool, project=self._project, session=session)
            if refusal and self._is_on():
                self._memory.record_refusal(refusal, agent=self._agent)
                named = {"tool_call_id": call["id"], "name": call["name"]}
                return ToolMessage(refusal.text, status="error", **named)
        return None

    def _after_error(self, request: ToolCallRequest, error: Exception) -> ToolResult:
        if isinstance(error, GraphBubbleUp):  # an interrupt is no failure
            raise error
        call, text = request.tool_call, f"{type(error).__name__}: {error}"
        failure = ToolMessage(text, tool_call_id=call["id"], name=call["name"], status="error")
        if isinstance(error, InvalidInput):  # the store refused a file, which the model can mend
            return self._after_tool(request, failure)
        self._after_tool(request, failure, reaches_model=False)
        raise error

    def _after_tool(
        self, request: ToolCallRequest, result: ToolResult, reaches_model: bool = True
    ) -> ToolResult:
        session, call, message = _session(request.state), request.tool_call, _answer_in(result)
        with _only_logging_failures():
            if message is None or not self._is_on():
                return result
            code = message.artifact.get("exit_code") if isinstance(message.artifact, dict) else None
            tool = {
                "name": call["name"],
                "input": call["args"],
                "exit_code": code if isinstance(code, int) else None,
                "files": list(_files(call["args"])),
                "failed": message.status == "error" or (isinstance(code, int) and code != 0),
            }
            # Some models number their calls from 0 in each reply.
            reply = next((m.id for m in reversed(request.state["messages"]) if m.type == "ai"), "")
            self._record(session, "tool", message.text, reply and f"{reply}:{call['id']}", tool)
            if reaches_model and result is message:
                context = self._after_call(session, convert(tool, Tool), message.text)
                return _extended(message, self._delivered(context))
        return result

    def _after_call(self, session: str, tool: Tool, output: str) -> Context:
        memory, project = self._memory, self._project
        # Here any tool may fail as a command does.
        fix = tool.failed and memory.context_for_failure(output, project=project, session=session)
        if fix and fix.text:
            return fix
        placed = _in_the_project(tool)
        return memory.context_after_call(placed, output, project=project, session=session)

    def _record(
        self, session: str, role: str, text: str, id: str | None, tool: object = None
    ) -> None:
        if (text := without_injected(text)).strip() or tool:
            step = {"role": role, "text": text, "tool": tool, "ref": id and f"{session}:{id}"}
            labels = {"session": session, "agent": self._agent}
            self._memory.record(step | labels, project=self._project)

    def _delivered(self, context: Context) -> str:
        self._memory.record_delivery(context, agent=self._agent)
        return context.text

    def _is_on(self) -> bool:
        return self._memory.is_on(self._project)


@contextmanager
def _only_logging_failures() -> Iterator[None]:
    """A full disk must not stop the agent."""
    try:
        yield
    except (YesterlogError, OSError) as error:
        _logger.warning("The agent goes on without its memory: %s", error)


def _files(arguments: dict[str, Any]) -> tuple[str, ...]:
    return tuple(path for path in [arguments.get("file_path")] if isinstance(path, str))


def _in_the_project(tool: Tool) -> Tool:
    """Deep Agents name a project's files from the root of their own file system."""
    return replace(tool, files=tuple(path.lstrip("/") for path in tool.files))


def _session(state: Any) -> str:
    return str(state.get("yesterlog_session", ""))


def _new_prompts(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    last = takewhile(lambda message: not isinstance(message, AIMessage), reversed(messages))
    return [m for m in reversed(list(last)) if isinstance(m, HumanMessage) and not _is_summary(m)]


def _is_summary(message: BaseMessage) -> bool:
    return message.additional_kwargs.get("lc_source") == "summarization"


def _answer_in(result: ToolResult) -> ToolMessage | None:
    if isinstance(result, ToolMessage):
        return result
    update = getattr(result, "update", None)
    messages = update.get("messages") if isinstance(update, dict) else None
    listed = messages if isinstance(messages, list) else [messages]
    return next((message for message in listed if isinstance(message, ToolMessage)), None)


def _extended(message: M, text: str | None) -> M:
    if not text:
        return message
    if isinstance(message.content, str):
        return message.model_copy(update={"content": f"{message.content}\n\n{text}".lstrip()})
    blocks = [*message.content, {"type": "text", "text": text}]
    return message.model_copy(update={"content": blocks})
