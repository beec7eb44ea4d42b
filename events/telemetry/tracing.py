"""Spans and metrics. Off, and nearly free, unless the standard OTEL_* variables are set."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING

from yesterlog.events.model import Event

if TYPE_CHECKING:
    from opentelemetry.trace import Span

    from yesterlog.events.telemetry.sdk import Attributes, Telemetry

_SWITCHES = re.compile(
    r"OTEL_(EXPORTER_OTLP_(TRACES_|METRICS_)?ENDPOINT|(TRACES|METRICS)_EXPORTER)"
)
_TRACEPARENT = re.compile(r"00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}")
_MOST_TRACES_PER_BATCH = 100
_caller: ContextVar[str | None] = ContextVar("caller", default=None)


@cache
def telemetry() -> "Telemetry | None":
    switched_on = any(value and _SWITCHES.fullmatch(name) for name, value in os.environ.items())
    if not switched_on or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return None
    from yesterlog.events.telemetry.sdk import Telemetry

    return Telemetry()


def wants_text() -> bool:
    wish = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
    return wish.lower() in ("true", "span_only", "span_and_event")


@contextmanager
def continuing(traceparent: str | None) -> Iterator[None]:
    """What happens in the block belongs to the caller's trace. A malformed value is ignored."""
    if not traceparent or not _TRACEPARENT.fullmatch(traceparent):
        yield
        return
    token = _caller.set(traceparent)
    try:
        if active := telemetry():
            with active.continuing(traceparent):
                yield
        else:
            yield
    finally:
        _caller.reset(token)


def current_traceparent() -> str | None:
    active = telemetry()
    return (active and active.current_traceparent()) or _caller.get()


@contextmanager
def span(name: str, attributes: "Attributes | None" = None) -> Iterator["Span | None"]:
    """None when tracing is off. Attributes must hold no recorded text unless `wants_text`."""
    if active := telemetry():
        with active.span(name, attributes) as current:
            yield current
    else:
        yield None


@contextmanager
def processing(name: str, events: Iterable[Event]) -> Iterator[None]:
    """Adds a span for the block to each trace that wrote some of the batch."""
    started = time.time_ns()
    yield
    if active := telemetry():
        parents = dict.fromkeys(filter(None, (event.envelope.traceparent for event in events)))
        for parent in list(parents)[-_MOST_TRACES_PER_BATCH:]:
            with active.continuing(parent):
                active.tracer.start_span(name, start_time=started).end()
