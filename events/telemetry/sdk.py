"""The OpenTelemetry SDK, set up from the standard variables. Imported only when they are set.

The providers are our own and not the global ones, which belong to the program that embeds us.
"""

import atexit
import importlib
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from opentelemetry import context, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import ConsoleMetricExporter, PeriodicExportingMetricReader
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

Attributes = Mapping[str, str | int | float]

_SECONDS_TO_FLUSH_AT_EXIT = 0.5
# Shorter than the exporter's first back-off, so it gives a dead collector a single try.
_EXPORT_TIMEOUT_SECONDS = 0.75
_LATENCY_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10]
_EXPORTERS: dict[str, tuple[str, str, Any]] = {
    "TRACES": ("trace_exporter", "OTLPSpanExporter", ConsoleSpanExporter),
    "METRICS": ("metric_exporter", "OTLPMetricExporter", ConsoleMetricExporter),
}
_propagator = TraceContextTextMapPropagator()


class Telemetry:
    def __init__(self) -> None:
        self._traces = TracerProvider(resource=resource(), shutdown_on_exit=False)
        if spans := exporter("TRACES", _EXPORT_TIMEOUT_SECONDS):
            self._traces.add_span_processor(BatchSpanProcessor(spans))
        metrics = exporter("METRICS", _EXPORT_TIMEOUT_SECONDS)
        readers = [PeriodicExportingMetricReader(metrics)] if metrics else []
        self._metrics = MeterProvider(readers, resource(), shutdown_on_exit=False)
        self.tracer = self._traces.get_tracer("yesterlog")
        meter = self._metrics.get_meter("yesterlog")
        self._appended = meter.create_counter("yesterlog.events.appended", "{event}")
        self.lag = meter.create_gauge("yesterlog.projection.lag", "{event}")
        self._decisions = meter.create_counter("yesterlog.dream.decisions", "{decision}")
        self.recall_seconds = meter.create_histogram(
            "yesterlog.recall.duration", "s", explicit_bucket_boundaries_advisory=_LATENCY_BUCKETS
        )
        self._start_flushers()

    @contextmanager
    def span(self, name: str, attributes: Attributes | None) -> Iterator[trace.Span]:
        # An error's message may quote recorded text, so only its type is kept.
        with self.tracer.start_as_current_span(
            name, attributes=attributes, record_exception=False, set_status_on_exception=False
        ) as span:
            try:
                yield span
            except Exception as error:
                span.set_attribute("error.type", type(error).__name__)
                span.set_status(trace.StatusCode.ERROR)
                raise

    @contextmanager
    def continuing(self, traceparent: str) -> Iterator[None]:
        token = context.attach(_propagator.extract({"traceparent": traceparent}))
        try:
            yield
        finally:
            context.detach(token)

    def current_traceparent(self) -> str | None:
        carrier: dict[str, str] = {}
        _propagator.inject(carrier)
        return carrier.get("traceparent")

    def count_appended(self, type: str, count: int) -> None:
        self._appended.add(count, {"yesterlog.event.type": type})

    def count_decision(self, type: str) -> None:
        self._decisions.add(1, {"yesterlog.decision": type.removeprefix("memory.")})

    def link(self, span: trace.Span, traceparent: str, attributes: Attributes) -> None:
        linked = trace.get_current_span(_propagator.extract({"traceparent": traceparent}))
        span.add_link(linked.get_span_context(), attributes)

    def _start_flushers(self) -> None:
        """At exit, wait only briefly for the collector. By then no new thread may start."""
        exiting = threading.Event()

        def flush(provider: TracerProvider | MeterProvider) -> None:
            exiting.wait()
            provider.shutdown()

        def finish() -> None:
            logging.getLogger("opentelemetry").setLevel(logging.CRITICAL)
            exiting.set()
            deadline = time.monotonic() + _SECONDS_TO_FLUSH_AT_EXIT
            for thread in threads:
                thread.join(max(0, deadline - time.monotonic()))

        providers = (self._traces, self._metrics)
        threads = [threading.Thread(target=flush, args=[p], daemon=True) for p in providers]
        for thread in threads:
            thread.start()
        atexit.register(finish)


def resource() -> Resource:
    return Resource.create({"service.name": "yesterlog"}).merge(OTELResourceDetector().detect())


def exporter(signal: str, timeout: float | None = None) -> Any:
    """The exporter that the variables name for TRACES or METRICS, or None."""

    def setting(name: str) -> str | None:
        prefix = "OTEL_EXPORTER_OTLP"
        return os.environ.get(f"{prefix}_{signal}_{name}") or os.environ.get(f"{prefix}_{name}")

    module, otlp, console = _EXPORTERS[signal]
    kind = os.environ.get(f"OTEL_{signal}_EXPORTER") or (setting("ENDPOINT") and "otlp") or "none"
    if kind == "console":
        return console(out=sys.stderr)
    if "otlp" not in kind:
        return None
    transport = "grpc" if setting("PROTOCOL") == "grpc" else "http"
    try:
        package = importlib.import_module(f"opentelemetry.exporter.otlp.proto.{transport}.{module}")
    except ImportError:
        logging.getLogger("yesterlog").warning(
            "Not exporting %s: gRPC needs opentelemetry-exporter-otlp-proto-grpc.", signal.lower()
        )
        return None
    return getattr(package, otlp)(timeout=None if setting("TIMEOUT") else timeout)
