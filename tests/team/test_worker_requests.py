"""What two workers answer over HTTP and MCP, and to whom."""

import asyncio
import uuid
from contextlib import closing
from datetime import timedelta

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.otlp import Collector
from tests.support import files_containing
from tests.team.members import eventually, on_topic, texts, whole_topic
from tests.team.workers import PARTITIONS, answer, fleet_of, memories
from yesterlog.api import Memory
from yesterlog.api.worker.tokens import Tokens
from yesterlog.events.clock import utc_now
from yesterlog.events.kafka.connection import Connection
from yesterlog.events.kafka.records import partition_of
from yesterlog.events.kafka.topic import create_topic

# The tests share the workers, and each has projects of its own. A partition dreams only when
# all of it is idle, so one is kept for the test of that.
QUIET, BUSY = 0, 1


@pytest.fixture(scope="module")
def collector():
    with Collector() as collector:
        yield collector


@pytest.fixture(scope="module")
def fleet(running_broker, collector, tmp_path_factory):
    running_broker.start()
    connection = Connection(brokers=(running_broker.plaintext,), topic="requests")
    create_topic(connection, partitions=PARTITIONS)
    endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT"
    env = {endpoint: collector.env()[endpoint], "OTEL_BSP_SCHEDULE_DELAY": "200"}
    env["OTEL_EXPORTER_OTLP_TIMEOUT"] = "20"
    login = ("--user", running_broker.user, "--password-file", str(running_broker.password_file))
    tls = ("--brokers", running_broker.sasl_tls, "--ca-file", str(running_broker.ca_file))
    with fleet_of(connection, tmp_path_factory.mktemp("workers")) as fleet:
        fleet.start("plain", env=env)
        fleet.start("with-scram-over-tls", *tls, *login, env=env)
        fleet.settle()
        yield fleet


def new_project(partition=BUSY):
    while partition_of(name := f"shop-{uuid.uuid4().hex[:8]}", PARTITIONS) != partition:
        pass
    return name


def accepted_token(fleet, *projects, member="ci", write=True):
    token = fleet.token(member, *projects, write=write)
    for worker in fleet.running():
        eventually(lambda w=worker: w.get("status", token, project=projects[0]).status == 200)
    return token


@pytest.fixture
def project():
    return new_project()


@pytest.fixture
def token(fleet, project):
    return accepted_token(fleet, project)


def call_tools(worker, token, *calls, path="/mcp"):
    """With the official client. Gives each call's text, and whether it failed."""

    async def run():
        headers = {"Authorization": f"Bearer {token}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(worker.url + path, http_client=http)) as client,
        ):
            assert (await client.list_tools()).tools
            results = [await client.call_tool(name, arguments) for name, arguments in calls]
        return [(result.content[0].text, result.is_error) for result in results]

    return asyncio.run(run())


def test_any_worker_answers_over_http_and_only_the_owner_stores(fleet, project, token):
    owner, other = fleet.owner(project), fleet.other(project)
    stored = other.post("remember", token, text="Größe is in cents", agent="codex", author="ada")
    assert stored.status == 200
    assert on_topic(fleet.connection, stored.json["id"])  # already, as it was acknowledged
    for worker in (owner, other):
        (hit,) = worker.post("recall", token, query="größe", agent="codex").json["hits"]
        assert (hit["id"], hit["author"]) == (stored.json["id"], "ci")
        assert worker.get("show", token, id=hit["id"]).json["text"] == "Größe is in cents"
    assert files_containing(owner.home, "Größe")
    assert not files_containing(other.home, "Größe")


def test_any_worker_answers_over_mcp(fleet, project, token):
    other = fleet.other(project)
    stored, found = call_tools(
        other,
        token,
        ("remember", {"text": "Refunds need an idempotency key"}),
        ("search", {"query": "refunds", "project": project}),
    )
    assert not stored[1]
    assert "idempotency key" in found[0]
    assert on_topic(fleet.connection, "Refunds need an idempotency key")
    search = ("harness_mem_search", {"query": "refunds"})
    ((text, _),) = call_tools(other, token, search, path="/mcp/harness-mem")
    assert "idempotency key" in text


def test_workers_and_members_with_homes_share_one_memory(fleet, project, token, memory):
    worker = fleet.other(project)
    memory.team_join(fleet.connection, member="ada", project=project)
    memory.keep_relaying()
    secret = memory.remember("The vault is called kestrel", project=project)
    eventually(lambda: memories(worker, token, project) == ["The vault is called kestrel"])

    said = {"role": "user", "text": "Always use pnpm, never npm.", "session": "job-1"}
    assert worker.post("record", token, steps=[said]).status == 200
    eventually(lambda: any("pnpm" in text for text in texts(memory, project)))  # the owner extracts

    memory.forget(secret)
    owner = fleet.owner(project)
    eventually(lambda: "kestrel" not in str(memories(worker, token, project)))
    eventually(lambda: not files_containing(owner.home, "kestrel"))


def test_the_owner_dreams_unasked_and_publishes_its_decisions(fleet, home):
    project = new_project(QUIET)
    with Memory.open(home, clock=lambda: utc_now() - timedelta(hours=1)) as member:
        member.remember("The cache keeps entries for 5 minutes", project=project)
        member.remember("The cache now keeps entries for 9 minutes", project=project)
        member.team_join(fleet.connection, member="ada", project=project)
        member.keep_relaying()
        eventually(lambda: texts(member, project) == ["The cache now keeps entries for 9 minutes"])
        assert member.dream_runs(project=project) == []

        token = accepted_token(fleet, project)
        worker = fleet.other(project)
        (run,) = worker.get("runs", token).json["runs"]
        assert worker.post("undo", token, id=run["id"]).status == 200
        eventually(lambda: len(texts(member, project)) == 2)


def test_a_revoked_token_is_refused_by_every_worker(fleet, project, cli):
    kafka = ("--brokers", fleet.connection.brokers[0], "--topic", fleet.connection.topic)
    made = cli.json("token", "create", "nightly", "--project", project, "--write", *kafka)
    token = made["token"]
    for worker in fleet.running():
        eventually(lambda w=worker: w.get("memories", token).status == 200)
        assert worker.get("memories", token[:-1]).status == 401
        assert worker.get("memories", "").status == 401
        assert not files_containing(worker.home, token)
    with closing(Tokens(fleet.connection)) as tokens:
        stored = b"".join(r.key + r.value for r in whole_topic(tokens.connection))
    assert b"nightly" in stored
    assert token.encode() not in stored
    assert made["id"] in cli("token", "list", *kafka).out

    assert cli("token", "revoke", "nightly", *kafka).status == 0
    for worker in fleet.running():
        eventually(lambda w=worker: w.get("memories", token).status == 401)
        assert worker.post("remember", token, text="Too late").status == 401
        assert worker.request("/mcp", token, {"method": "tools/list"}).status == 401
    assert made["id"] not in cli("token", "list", *kafka).out
    assert cli("token", "revoke", "nightly", *kafka).status == 1


def test_another_projects_token_is_refused_although_they_share_a_home(fleet, project, token):
    stranger = accepted_token(fleet, new_project(), member="stranger")
    owner = fleet.owner(project)
    id = owner.post("remember", token, text="The launch is on Friday").json["id"]
    said = {"role": "user", "text": "The launch is off", "session": "launch"}
    owner.post("record", token, steps=[said])
    for worker in fleet.running():
        refused = [
            worker.post("recall", stranger, query="launch", project=project),
            worker.post("recall", stranger, query="launch", all_projects=True),
            worker.post("recall", stranger, query="launch", folder="/"),
            worker.get("status", stranger, project=project),
            worker.post("remember", stranger, text="Planted", project=project),
            worker.post("record", stranger, steps=[said, {**said, "project": project}]),
        ]
        assert [reply.status for reply in refused] == [403] * len(refused)
        unknown = [
            *(worker.get(route, stranger, id=id) for route in ("show", "timeline", "history")),
            *(worker.post(route, stranger, id=id) for route in ("retract", "pin", "undo")),
            worker.post("correct", stranger, id=id, text="Planted"),
            worker.post("remember", stranger, text="Planted", sources=[id]),
        ]
        assert [reply.status for reply in unknown] == [404] * len(unknown)
        empty = [
            worker.post("recall", stranger, query="launch"),
            worker.post("facets", stranger),
            worker.get("thread", stranger, session="launch"),
            *(worker.get(route, stranger) for route in ("sessions", "resume", "status", "runs")),
        ]
        for reply in empty:
            assert reply.status == 200
            assert project not in str(reply.json) and "launch is" not in str(reply.json)
        for text, failed in call_tools(
            worker,
            stranger,
            ("search", {"query": "launch", "project": project}),
            ("get", {"ids": [id]}),
            ("correct", {"id": id, "retract": True}),
        ):
            assert failed and "Friday" not in text
    assert "The launch is on Friday" in memories(owner, token, project)
    assert not on_topic(fleet.connection, "Planted")


def test_an_agent_only_suggests_a_change_to_a_members_rule(fleet, project, token):
    worker = fleet.other(project)
    id = worker.post("remember", token, text="Prices are in cents").json["id"]
    ((text, failed),) = call_tools(worker, token, ("correct", {"id": id, "text": "Use euros"}))
    assert not failed and memories(worker, token, project) == ["Prices are in cents"]
    assert worker.post("accept", token, ids=[text.split()[-1].strip("`.")]).status == 200
    assert memories(worker, token, project) == ["Use euros"]


def test_a_token_for_reading_cannot_write(fleet, project, token):
    reader = accepted_token(fleet, project, write=False)
    worker = fleet.other(project)
    id = worker.post("remember", token, text="Prices are in cents").json["id"]
    assert worker.post("remember", reader, text="Prices are in euros").status == 403
    assert worker.post("retract", reader, id=id).status == 403
    assert worker.post("dream", reader).status == 403
    found, refused = call_tools(
        worker, reader, ("search", {"query": "prices"}), ("remember", {"text": "Prices vary"})
    )
    assert "cents" in found[0]
    assert refused == ("Error: this token may only read", True)
    assert memories(worker, reader, project) == ["Prices are in cents"]


def test_what_cannot_be_shared_is_refused_and_not_kept(fleet, project, token):
    worker = fleet.other(project)
    step = {"role": "user", "text": "hidden", "privacy_tags": ["private"]}
    replies = [
        worker.post("remember", token, text="hidden", privacy_tags=["private"]),
        worker.post("remember", token, text="hidden", origin="tool"),
        worker.post("record", token, steps=[{"role": "user", "text": "hidden too"}, step]),
        worker.post("remember", token, text="hidden", personal=True),
        worker.request("/v1/remember", token, b'{"text": "hidden'),
        worker.post("record", token, steps="hidden"),
        worker.request("/v1/remember", token, {"text": "hidden"}, {"Host": "elsewhere.test"}),
    ]
    assert [reply.status for reply in replies] == [400, 400, 400, 403, 400, 400, 403]
    assert "private events are not shared" in replies[0].json["error"]
    assert not on_topic(fleet.connection, "hidden")
    assert worker.get("status", token).json["events"] == 0


def test_a_callers_trace_goes_through_both_workers_to_the_topic(fleet, project, token, collector):
    trace = uuid.uuid4().hex
    header = {"traceparent": f"00-{trace}-00f067aa0ba902b7-01"}
    worker = fleet.other(project)
    reply = answer(lambda: worker.request("/v1/remember", token, {"text": "Traced"}, header))
    (record,) = [r for r in whole_topic(fleet.connection) if r.key == reply.json["id"].encode()]
    assert trace.encode() in dict(record.headers)["traceparent"]

    def spans():
        return {span.name for span in collector.spans if span.trace_id.hex() == trace}

    eventually(lambda: {"forward", "create_memory", "send"} <= spans())
