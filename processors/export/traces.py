"""A recorded session as a GenAI trace, with its real times."""

from collections.abc import Sequence
from typing import Any

import msgspec
from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.clock import to_micros
from yesterlog.events.errors import InvalidInput, YesterlogError
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Event
from yesterlog.events.telemetry import sdk

_SPANS_PER_REQUEST = 100
_MOST_TEXT = 8000


def session_spans(steps: Sequence[Event], *, include_text: bool) -> list[ReadableSpan]:
    """A root span, and a child for each step. The same session always gets the same ids."""
    first = steps[0].envelope
    agent = first.agent or "agent"
    session_id = derived_id("trace", first.project, first.session or "")
    common = {"gen_ai.conversation.id": first.session or "", "gen_ai.agent.name": agent}
    resource, scope = sdk.resource(), InstrumentationScope("yesterlog")
    times = [to_micros(step.envelope.at) * 1000 for step in steps]

    def context(id: str) -> trace.SpanContext:
        sampled = trace.TraceFlags(trace.TraceFlags.SAMPLED)
        return trace.SpanContext(int(session_id, 16), int(derived_id(id)[:16], 16), False, sampled)

    def span(name: str, id: str, start: int, end: int, attributes: dict[str, Any]) -> ReadableSpan:
        failed = "error.type" in attributes
        return ReadableSpan(
            name,
            context(id),
            parent=None if id == session_id else context(session_id),
            resource=resource,
            attributes=common | attributes,
            status=trace.Status(trace.StatusCode.ERROR if failed else trace.StatusCode.UNSET),
            start_time=max(0, start),
            end_time=max(0, end),
            instrumentation_scope=scope,
        )

    root = {"gen_ai.operation.name": "invoke_agent"}
    spans = [span(f"invoke_agent {agent}", session_id, times[0], times[-1], root)]
    for index, event in enumerate(steps):
        step, start, end = event.read(Step), times[index], times[index]
        # A step has one time. A reply was worked on until then, and a call ran from then on.
        if step.role == "assistant":
            start = times[max(0, index - 1)]
        elif step.role == "tool" and index + 1 < len(steps):
            end = start if steps[index + 1].read(Step).role == "user" else times[index + 1]
        name, attributes = _describe(step)
        attributes["yesterlog.event.id"] = event.envelope.id
        attributes |= _texts(step) if include_text else {}
        spans.append(span(name, event.envelope.id, start, end, attributes))
    return spans


def send(spans: Sequence[ReadableSpan]) -> None:
    exporter = sdk.exporter("TRACES")
    if exporter is None:
        raise InvalidInput("there is nowhere to send a trace: set OTEL_EXPORTER_OTLP_ENDPOINT")
    try:
        for start in range(0, len(spans), _SPANS_PER_REQUEST):
            if (
                exporter.export(spans[start : start + _SPANS_PER_REQUEST])
                != SpanExportResult.SUCCESS
            ):
                raise YesterlogError("the OpenTelemetry collector did not accept the trace")
    finally:
        exporter.shutdown()


def _describe(step: Step) -> tuple[str, dict[str, Any]]:
    if step.role == "user":
        return "prompt", {}
    if step.role == "assistant":
        return "chat", {"gen_ai.operation.name": "chat"}
    name = step.tool.name if step.tool else "tool"
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    if step.ref:
        attributes["gen_ai.tool.call.id"] = step.ref
    if step.tool and step.tool.outcome == "failed":
        attributes["error.type"] = str(step.tool.exit_code or "tool_error")
    return f"execute_tool {name}", attributes


def _texts(step: Step) -> dict[str, str]:
    text = step.text[:_MOST_TEXT]
    if step.role == "tool":
        arguments = msgspec.json.encode(step.tool.input if step.tool else None).decode()
        return {
            "gen_ai.tool.call.arguments": arguments[:_MOST_TEXT],
            "gen_ai.tool.call.result": text,
        }
    messages = [{"role": step.role, "parts": [{"type": "text", "content": text}]}]
    side = "input" if step.role == "user" else "output"
    return {f"gen_ai.{side}.messages": msgspec.json.encode(messages).decode()}
