"""The one path of every tool call: its arguments, its project, who may make it, and its record."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from yesterlog.api.memory import Memory
from yesterlog.events.clock import utc_now
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import PERSONAL
from yesterlog.events.telemetry.tracing import continuing
from yesterlog.processors.delivery.context import Context, Item
from yesterlog.projections.episodic.entries import Entry

Gate = Callable[[str | Path | None, bool], Memory]
"""Given a project and whether the call writes, the memory to use; or it raises a YesterlogError.

It is asked about the call's project (None if there is none), then about that of each id in it.
"""

_STILL_ACTIVE = timedelta(minutes=10)


class Caller(NamedTuple):
    gate: Gate
    project: str | None = None
    """The default: a name, or a folder's absolute path."""
    agent: str | None = None
    session: str | None = None
    traceparent: str | None = None


class ToolReply(NamedTuple):
    text: str
    structured: dict[str, Any] | None = None
    """Claude Code shows the model this instead of the text."""
    failed: bool = False


@dataclass(frozen=True)
class McpTool:
    name: str
    description: str
    arguments: type[msgspec.Struct]
    run: Callable[["ToolCall", Any], ToolReply]
    writes: bool = False
    always_load: bool = False
    """Claude Code hides other tools behind a search of its own."""

    def schema(self) -> dict[str, Any]:
        """With no references, titles or empty defaults, which would cost tokens in each request."""
        _, shapes = msgspec.json.schema_components([self.arguments], ref_template="{name}")
        return _compact(shapes[self.arguments.__name__], shapes)

    def parse(self, given: Mapping[str, Any]) -> Any:
        present = {name: value for name, value in given.items() if value is not None}
        try:
            return msgspec.convert(present, self.arguments, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            known = ", ".join(self.arguments.__struct_fields__) or "nothing"
            raise InvalidInput(f"{error}; `{self.name}` takes {known}") from error


class Profile(NamedTuple):
    instructions: str
    tools: list[McpTool]
    failure: Callable[[str], ToolReply]

    def call(self, name: str, given: Mapping[str, Any], caller: Caller) -> ToolReply:
        (tool,) = (tool for tool in self.tools if tool.name == name)
        arguments = tool.parse(given)
        with continuing(caller.traceparent):
            return tool.run(ToolCall(tool, caller, arguments), arguments)


class ToolCall:
    """What a tool works with. It holds a memory only once the gate has let it in."""

    def __init__(self, tool: McpTool, caller: Caller, arguments: object) -> None:
        self._tool = tool
        self._caller = caller
        self.agent = caller.agent
        self._project = self._resolve(getattr(arguments, "project", "").strip())
        self._is_private = getattr(arguments, "include_private", False)
        self.memory = self._enter(self._project)

    @property
    def has_project(self) -> bool:
        return self._project is not None

    @property
    def project(self) -> str | Path:
        """As it was given, so that what is written in a folder gets its branch."""
        if self._project is None:  # the server's own folder is nobody's project
            raise InvalidInput("give `project`: a project's name, or its folder's absolute path")
        return self._project

    @cached_property
    def key(self) -> str:
        return self.memory.project_key(self.project)

    @cached_property
    def session(self) -> str | None:
        """Only Codex names its session. Another client's is known if it has one at work here."""
        if self._caller.session or not (self.agent and self.has_project):
            return self._caller.session
        active = [
            session.id
            for session in self.memory.sessions(project=self.key, limit=10)
            if session.agent == self.agent and session.parent is None and not session.ended
            if utc_now() - session.last_at < _STILL_ACTIVE
        ]
        return active[0] if len(active) == 1 else None

    def entry(self, id: str, *, include_private: bool = False) -> Entry:
        """The event with this id, if it is personal or of the call's project, where it has one."""
        project = self.memory.event(id).envelope.project  # a worker refuses in its own words
        if self.has_project:
            project = self.memory.find_within(id, self.project).project
        self.admit(project)
        return self.memory.show(id, include_private=include_private)

    def admit(self, project: str) -> None:
        """For a project other than the call's own, or for personal memories."""
        self._enter(project)

    def deliver(
        self, text: str, items: Iterable[Item], *, query: str | None = None, project: str = ""
    ) -> None:
        """Record that the agent is handed this text, which quotes these items."""
        if items := tuple(items):
            context = Context(
                occasion=self._tool.name,
                project=project or (self.key if self.has_project else PERSONAL),
                session=self.session,
                text=text,
                items=items,
                query=None if self._is_private else query,  # open hits make an open record
            )
            self.memory.record_delivery(context, agent=self.agent)

    def _enter(self, project: str | Path | None) -> Memory:
        memory = self._caller.gate(project, self._tool.writes)
        if project and not memory.is_on(project):
            key = memory.project_key(project)
            raise InvalidInput(f"the user has switched memory off for the project {key}")
        return memory

    def _resolve(self, named: str) -> str | Path | None:
        default = _reference(self._caller.project or "")
        if isinstance(default, Path) and named in (default.name, "."):
            # Models and skills call a project by its folder's name.
            memory = self._caller.gate(default, self._tool.writes)
            if next(memory.events(project=named or "."), None) is None:
                return default
        return _reference(named) or default


def _reference(project: str) -> str | Path | None:
    if "\0" in project:
        raise InvalidInput("`project` cannot hold a NUL character")
    return Path(project) if project.startswith("/") else project or None


def _compact(schema: dict[str, Any], shapes: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return _compact(shapes[schema["$ref"]], shapes)
    kept = {
        key: value
        for key, value in schema.items()
        if key not in ("title", "additionalProperties")
        if not (key in ("default", "required") and not value)
    }
    if "enum" in kept:
        kept = {"type": "string", **kept, "enum": list(filter(None, kept["enum"]))}
    if "properties" in kept:
        kept["properties"] = {n: _compact(p, shapes) for n, p in kept["properties"].items()}
    return kept
