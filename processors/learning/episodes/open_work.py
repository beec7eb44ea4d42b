"""What an agent's plans and task lists leave undone, whichever client's tools kept them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from yesterlog.events.model import Envelope
from yesterlog.processors.learning.actions import Action
from yesterlog.processors.learning.sentences import shorten
from yesterlog.projections.episodic.steps import SessionStep

_PLANNING = re.compile(r"todo|plan|^task_?(?:create|update|list)$", re.IGNORECASE)
_CLOSED = ("completed", "complete", "done", "cancelled", "canceled", "deleted", "skipped")
_CHECKBOX = re.compile(r"^\s*[-*] \[([ xX])\] (.+)", re.MULTILINE)
_LISTED = re.compile(r"^#(\w+)\.? \[(\w+)\] (.+?)(?: \[blocked by [^\]\n]*\])?$", re.MULTILINE)
_NUMBER = re.compile(r"#(\w+)")


class Task(NamedTuple):
    text: str
    is_open: bool
    source: Envelope
    """The step that gave it its words."""


def open_tasks(steps: Iterable[SessionStep]) -> list[Task]:
    """A list that is written whole replaces the one before. A plan is open until work begins."""
    tasks: dict[str, Task] = {}
    plan: list[Task] = []
    for envelope, step in steps:
        tool = step.tool
        if tool is None or not tool.ok:
            continue
        if not _PLANNING.search(tool.name):
            plan = [] if plan and Action(envelope, step, tool).changed_files else plan
            continue
        given = tool.input if isinstance(tool.input, dict) else {}
        name = tool.name.lower().replace("_", "")
        if name == "taskcreate":
            number = _NUMBER.search(step.text)
            _update(tasks, number[1] if number else str(len(tasks) + 1), given, envelope)
        elif name == "taskupdate":
            _update(tasks, _first(given, "taskId", "task_id", "id"), given, envelope)
        elif name == "tasklist":  # it shows what subagents have finished
            if (rows := _LISTED.findall(step.text)) or step.text.startswith("No tasks"):
                tasks = {key: Task(text, is_ not in _CLOSED, envelope) for key, is_, text in rows}
        elif (items := _items(given)) is not None:
            tasks, plan = tasks if given.get("merge") else {}, []
            for place, item in enumerate(items):
                _update(tasks, _first(item, "id") or f"item {place}", item, envelope)
        elif title := _first(given, "name", "plan").strip().partition("\n")[0].lstrip("# "):
            plan = [Task(f"Planned, not begun: {title}", True, envelope)]
    left = [task for task in (*plan, *tasks.values()) if task.is_open and task.text]
    return [task._replace(text=shorten(task.text, 200)) for task in left]


def _update(tasks: dict[str, Task], key: str, given: Mapping[str, Any], source: Envelope) -> None:
    task = tasks.get(key, Task("", True, source))
    text = _first(given, "subject", "content", "step", "title", "text")
    if text := text or ("" if task.text else _first(given, "description")):
        task = task._replace(text=text, source=source)
    if status := _first(given, "status"):
        task = task._replace(is_open=not status.lower().endswith(_CLOSED))
    elif given.get("completed") is True:
        task = task._replace(is_open=False)
    tasks[key] = task


def _items(given: Mapping[str, Any]) -> Iterator[Mapping[str, Any]] | None:
    for name in ("todos", "todoList", "items", "plan"):
        if isinstance(items := given.get(name), list):
            return (item for item in items if isinstance(item, dict))
    if isinstance(checklist := given.get("todos"), str):
        boxes = _CHECKBOX.findall(checklist)
        return ({"text": text, "completed": mark != " "} for mark, text in boxes)
    return None


def _first(given: Mapping[str, Any], *names: str) -> str:
    return next((str(v) for name in names if isinstance(v := given.get(name), str | int)), "")
