"""The spans and metrics of the facade's methods, kept here so that the methods stay plain."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from yesterlog.events.log.store import Log
from yesterlog.events.telemetry import tracing

if TYPE_CHECKING:
    from opentelemetry.trace import Span

    from yesterlog.events.telemetry.sdk import Telemetry

# A method's span. The *_memory names are those of the GenAI semantic conventions.
SPAN_NAMES = {
    "record": "record",
    "import_paths": "import",
    "recall": "search_memory",
    "why": "why",
    "remember": "create_memory",
    "correct": "update_memory",
    "retract": "delete_memory",
    "forget": "delete_memory",
    "learn": "learn",
    "learn_reply": "learn",
    "learn_quoted": "create_memory",
    "accept": "update_memory",
    "dismiss": "delete_memory",
    "promote": "promote",
    "guard": "set_guard",
    "unguard": "lift_guard",
    "record_refusal": "refuse_call",
    "dream": "dream",
    "sync": "sync",
    "replay": "replay",
}
R = TypeVar("R")


def in_span(method: str, log: Log, first_argument: object, call: Callable[[], R]) -> R:
    active = tracing.telemetry()
    if active is None:
        return call()
    if method == "dream_when_due":  # it ticks every minute, mostly for nothing, so it has no span
        runs = call()
        _count_decisions(active, runs)
        return runs
    if method not in SPAN_NAMES:
        return call()
    name, started = SPAN_NAMES[method], time.perf_counter()
    attributes = {"gen_ai.memory.store.id": log.replica}
    if name.endswith("_memory"):
        attributes["gen_ai.operation.name"] = name
    with active.span(name, attributes) as span:
        result = call()
        if method == "recall":
            active.recall_seconds.record(time.perf_counter() - started)
            _describe_recall(active, span, log, str(first_argument), result)
        elif method == "why":
            _describe_why(active, span, log, result)
        elif method == "record_refusal":
            span.set_attribute("yesterlog.event.id", str(result))
        elif method == "sync":
            _describe_sync(span, result)
        elif method == "dream":
            _count_decisions(active, [result])
        elif method.startswith("learn"):
            _describe_learning(span, result)
        elif method in ("remember", "correct", "retract"):
            span.set_attribute("gen_ai.memory.record.id", str(result))
    return result


def _count_decisions(active: "Telemetry", runs: Any) -> None:
    for run in filter(None, [*runs, *(run.personal for run in runs)]):
        for decision in run.decisions if run.status == "applied" else ():
            active.count_decision(decision.type)


def _describe_why(active: "Telemetry", span: "Span", log: Log, result: Any) -> None:
    span.set_attribute("gen_ai.memory.record.count", len(result.answers))
    _link(active, span, log, [answer.step for answer in result.answers])


def _describe_sync(span: "Span", synced: Any) -> None:
    for name in ("sent", "received"):
        span.set_attribute(f"yesterlog.sync.{name}", getattr(synced, name))


def _describe_learning(span: "Span", learned: Any) -> None:
    for name in ("kept", "suggested", "dropped"):
        span.set_attribute(f"yesterlog.lessons.{name}", getattr(learned, name))


def _describe_recall(active: "Telemetry", span: "Span", log: Log, query: str, result: Any) -> None:
    from yesterlog.events.admission.admit import Admission

    span.set_attribute("gen_ai.memory.record.count", len(result.hits))
    if tracing.wants_text():
        span.set_attribute("gen_ai.memory.query.text", Admission(log.replica).clean_text(query))
    _link(active, span, log, [hit.id for hit in result.hits])


def _link(active: "Telemetry", span: "Span", log: Log, ids: list[str]) -> None:
    for id, event in log.by_ids(ids).items():
        if event.envelope.traceparent:
            active.link(span, event.envelope.traceparent, {"gen_ai.memory.record.id": id})
