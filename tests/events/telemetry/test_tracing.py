"""Each command runs in a process of its own, and sends real OTLP to a collector on loopback."""

import json
import os
import socket
import subprocess
import sys

import pytest

from tests.otlp import Collector
from tests.support import day, step
from yesterlog.events.telemetry.tracing import continuing

TRACE, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
RULE = "We pin httpx because the zebra proxy breaks on newer ones."


@pytest.fixture
def collector():
    with Collector() as collector:
        yield collector


def attributes(item):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in item.attributes}


def test_one_trace_runs_from_a_step_to_its_memory_and_recall_links_to_it(
    program, collector, cli, tmp_path
):
    (tmp_path / "steps.jsonl").write_text(json.dumps(step(RULE)))
    caller = {"TRACEPARENT": f"00-{TRACE}-{CALLER}-01"}
    assert program("import", tmp_path / "steps.jsonl", env=collector.env() | caller).returncode == 0
    assert program("recall", "zebra proxy", "--project=shop", env=collector.env()).returncode == 0

    written = {span.name: span for span in collector.spans if span.trace_id.hex() == TRACE}
    assert written["import"].parent_span_id.hex() == CALLER
    for name in ("project lexical", "project ledger", "append", "extract"):
        assert name in written
    assert written["extract"].parent_span_id == written["import"].span_id
    assert {event["traceparent"].split("-")[1] for event in cli.lines("log")} == {TRACE}
    (search,) = (span for span in collector.spans if span.name == "search_memory")
    assert search.trace_id.hex() != TRACE
    assert {link.span_id for link in search.links} <= {s.span_id for s in collector.spans}
    assert {link.trace_id.hex() for link in search.links} == {TRACE}
    assert b"zebra" not in collector.received


def test_a_later_process_continues_the_steps_trace(memory, program, collector):
    with continuing(f"00-{TRACE}-{CALLER}-01"):
        memory.record([step(RULE)])
    program("dream", "--project=shop", env=collector.env())
    names = {span.name for span in collector.spans if span.trace_id.hex() == TRACE}
    assert {"extract", "project ledger"} <= names


def test_metrics_cover_appends_lag_recall_and_dreams(memory, program, collector):
    memory.remember("CACHE_TTL=60", project="shop", at=day(0))
    memory.remember("CACHE_TTL=300", project="shop", at=day(1))
    program("dream", "--project=shop", env=collector.env())
    program("recall", "cache", "--project=shop", env=collector.env())
    metrics = {metric.name: metric for metric in collector.metrics}
    (decided,) = metrics["yesterlog.dream.decisions"].sum.data_points
    assert (decided.as_int, attributes(decided)) == (1, {"yesterlog.decision": "superseded"})
    assert metrics["yesterlog.recall.duration"].histogram.data_points[0].count == 1
    assert {"yesterlog.events.appended", "yesterlog.projection.lag"} <= set(metrics)


def test_a_query_is_sent_only_on_request_and_redacted(program, collector):
    wish = {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"}
    program("recall", "zebra DB_PASSWORD=swordfish", env=collector.env() | wish)
    (search,) = (span for span in collector.spans if span.name == "search_memory")
    assert attributes(search)["gen_ai.memory.query.text"] == "zebra DB_PASSWORD=[REDACTED:secret]"


@pytest.mark.parametrize("flags", [[], ["--include-text"]])
def test_an_old_session_becomes_a_trace_with_its_real_times(memory, program, collector, flags):
    failed = {"name": "Bash", "input": {"command": "pytest"}, "exit_code": 1}
    memory.record(
        [
            step("fix the zebra test", at=day(0), agent="codex"),
            step("1 failed", role="tool", tool=failed, at=day(1), ref="call_1"),
            step("the salary list", at=day(1), privacy_tags=["private"]),
            step("It needs a fixture.", role="assistant", at=day(2)),
        ]
    )
    assert program("trace", "s1", *flags, env=collector.env()).returncode == 0
    root, prompt, tool, chat = collector.spans
    names = ["invoke_agent codex", "prompt", "execute_tool Bash", "chat"]
    assert [span.name for span in collector.spans] == names
    times = [int(day(n).timestamp()) * 10**9 for n in range(3)]
    assert (root.start_time_unix_nano, tool.start_time_unix_nano, root.end_time_unix_nano) == (
        *times,
    )
    assert {span.parent_span_id for span in (prompt, tool, chat)} == {root.span_id}
    assert attributes(tool)["gen_ai.tool.call.id"] == "call_1" and tool.status.code == 2
    assert (b"zebra" in collector.received) == bool(flags)
    assert b"salary" not in collector.received


def test_a_collector_that_never_answers_holds_nothing_up():
    """The exporter is given an hour, so waiting for it would run into the timeout."""
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        env = {
            **os.environ,
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "3600",
        }
        command = [sys.executable, "-m", "yesterlog.api.cli", "remember", RULE, "--json"]
        outcome = subprocess.run(command, env=env, capture_output=True, timeout=25, check=True)
    assert json.loads(outcome.stdout)["id"] and not outcome.stderr


def test_without_the_variables_the_sdk_is_not_even_imported():
    script = (
        "import sys; from yesterlog.api import Memory; m = Memory.open(); m.remember('a zebra');"
        "m.recall('zebra'); sys.exit(any(name.startswith('opentelemetry') for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
