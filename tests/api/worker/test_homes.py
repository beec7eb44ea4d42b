"""A worker's partitions, with records handed over directly. tests/team has the broker."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from starlette.testclient import TestClient

from tests.support import START, files_containing, step
from yesterlog.api import Settings
from yesterlog.api.worker.access import NotReady
from yesterlog.api.worker.app import WorkerApp
from yesterlog.api.worker.homes import Homes
from yesterlog.api.worker.tokens import Grant
from yesterlog.events.kafka.connection import StreamError
from yesterlog.events.kafka.records import event_record
from yesterlog.events.kafka.topic import Topic

TOPIC = Topic(name="team", id="first", partitions=1, replicas=1, compaction_seconds=None)


class Records(list):
    """A partition of a topic."""

    loses_its_reply = False

    def connect(self):
        pass

    def write(self, partition, records):
        start = len(self)
        self.extend(record._replace(offset=start + n) for n, record in enumerate(records))
        if self.loses_its_reply:
            raise StreamError("no answer")
        return range(start, len(self))

    def events(self):
        return [record for record in self if b"/" not in record.key]


@pytest.fixture
def records():
    return Records()


@pytest.fixture
def owner(tmp_path, records):
    """`owner(name)` starts a worker's homes, and brings them up to date with the records."""
    opened = []

    def start(name, topic=TOPIC, embedder="none"):
        opened.append(homes := Homes(tmp_path / name, Settings(embedder=embedder), topic, records))
        homes.own({0})
        homes.offset(0)
        return homes, catch_up(homes, records)

    yield start
    for homes in opened:
        homes.own(set())
        homes.discard_unowned(0)


def catch_up(homes, records):
    homes.tick()
    homes.take(0, list(records))
    homes.caught_up()[0].keep_up()
    return homes.serving()[0]


def texts(memory):
    return [record.text for record in memory.memories(project="shop")]


def test_a_partition_serves_only_once_it_has_read_its_own_mark_and_indexed(owner, records):
    homes, memory = owner("one")
    homes.own({0})  # a rebalance: another worker may have had it meanwhile
    homes.tick()
    assert homes.serving() == {}
    assert catch_up(homes, records) is memory
    homes.own(set())
    with pytest.raises(NotReady):
        memory.remember("Too late", project="shop")
    assert texts(memory) == records.events() == []


def test_the_retry_of_a_write_that_landed_unconfirmed_makes_no_rival(owner, records):
    homes, memory = owner("one")
    records.loses_its_reply = True
    with pytest.raises(NotReady, match="not confirmed"):
        memory.remember("Prices are in cents", project="shop", ref="job-1")
    assert texts(memory) == []
    records.loses_its_reply = False
    with pytest.raises(NotReady):
        memory.remember("Prices are in cents", project="shop", ref="job-1")
    catch_up(homes, records).remember("Prices are in cents", project="shop", ref="job-1")
    assert texts(memory) == ["Prices are in cents"]
    assert len(records.events()) == 1


def test_the_next_owner_extracts_from_what_the_last_one_left(owner, records):
    _, first = owner("first")
    first.record(step("Always use pnpm, never npm."))
    _, second = owner("second")
    assert len(texts(second)) == 1
    _, third = owner("third")
    assert texts(third) == texts(second)
    assert len(records.events()) == 2


def test_a_worker_learns_nothing_that_could_not_travel(owner, records, memory):
    def ran(command, output, code):
        tool = {"name": "Bash", "input": {"command": command}, "exit_code": code}
        return step(output, role="tool", tool=tool)

    failure = "ModuleNotFoundError: No module named 'yaml'"
    steps = [ran("make", failure, 1), ran("pip install pyyaml", "ok", 0), ran("make", "ok", 0)]
    homes, worker = owner("one")
    for home in (memory, worker):
        home.record(steps)
        home.extract()
    assert len(texts(memory)) == 1
    assert texts(catch_up(homes, records)) == []


def test_a_worker_refills_a_topic_that_lost_its_records(owner, records):
    homes, memory = owner("one")
    memory.remember("Prices are in cents", project="shop")
    catch_up(homes, records)
    records.clear()
    with pytest.raises(StreamError, match="has lost records"):
        homes.probe()
    assert homes.serving() == {}
    memory.partition.start_over()  # the watchdog's last act
    owner("one")
    assert texts(owner("new")[1]) == ["Prices are in cents"]


def test_a_topic_made_anew_is_refilled_unless_its_partitions_differ(owner, records):
    owner("one")[1].remember("Prices are in cents", project="shop")
    records.clear()
    with pytest.raises(StreamError, match="had 1 partitions"):
        owner("one", replace(TOPIC, id="second", partitions=2))
    owner("one", replace(TOPIC, id="second"))
    assert len(records.events()) == 1


def test_an_event_under_another_projects_header_is_dead_lettered_alone(owner, records, memory):
    for text in ("Before", "Poison", "After"):
        memory.remember(text, project="shop", at=START)
    before, poison, after = memory.events()
    poison = replace(poison, envelope=replace(poison.envelope, project="blog"))
    mislabelled = event_record(poison)._replace(headers=[("project", b"shop")])
    records.write(0, [event_record(before), mislabelled, event_record(after)])
    _, worker = owner("one")
    assert texts(worker) == ["Before", "After"]
    assert worker.partition.set_aside == 1


def test_a_partition_that_moved_away_is_deleted_after_a_while(owner, tmp_path):
    homes, memory = owner("one")
    memory.remember("The vault is called kestrel", project="shop")
    homes.discard_unowned(0)
    homes.own(set())
    homes.discard_unowned()
    assert files_containing(tmp_path, "kestrel")
    homes.discard_unowned(0)
    assert not files_containing(tmp_path, "kestrel")


def test_partitions_search_by_meaning_with_one_copy_of_the_model(owner):
    owner("writer")[1].remember("The car would not start.", project="shop")
    memories = [owner(name, embedder=Settings().embedder)[1] for name in ("one", "two")]
    for memory in memories:
        memory.embed()
        assert memory.recall("automobile trouble", project="shop").hits
    assert (
        memories[0]._home.projections.vectors._model()
        is memories[1]._home.projections.vectors._model()
    )


def test_a_token_reaches_only_its_own_project_of_a_partition(owner):
    homes, memory = owner("one")
    other = memory.remember("Salaries rise in May.", project="payroll")
    grant = Grant(id="1", member="ann", projects=("shop",), write=True, created_at=START)
    tokens = SimpleNamespace(current=True, grant_of={"made-up": grant}.get)
    http = TestClient(WorkerApp(homes, tokens, None).asgi(["testserver"]))
    assert http.get("/v1/memories").status_code == 401
    http.headers["authorization"] = "Bearer made-up"
    assert http.post("/v1/remember", json={"text": "We pin httpx."}).status_code == 200
    assert [m["text"] for m in http.get("/v1/memories").json()["memories"]] == ["We pin httpx."]
    assert http.get("/v1/show", params={"id": other}).status_code == 404
    assert http.get("/v1/memories", params={"project": "payroll"}).status_code == 403


def test_why_on_a_worker_answers_from_edits_and_reads_no_file(owner, tmp_path, monkeypatch):
    homes, memory = owner("one")
    code = "TAX = load_tax_rates_from_the_ministry()"
    write = {"name": "Write", "input": {"file_path": "/home/ann/shop/tax.py", "content": code}}
    memory.record([step("Load the tax rates"), step("ok", role="tool", tool=write)])
    memory.record([step("ok", role="tool", tool=write, project="payroll", session="other")])
    (tmp_path / "tax.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    grant = Grant(id="1", member="ann", projects=("shop",), write=False, created_at=START)
    tokens = SimpleNamespace(current=True, grant_of={"made-up": grant}.get)
    http = TestClient(WorkerApp(homes, tokens, None).asgi(["testserver"]))
    http.headers["authorization"] = "Bearer made-up"
    for asked in ({"target": "tax.py"}, {"target": "tax.py:7", "code": code}):
        (answer,) = http.post("/v1/why", json=asked).json()["answers"]
        assert (answer["session"], answer["request"]) == ("s1", "Load the tax rates")
    assert "no checkout" in http.post("/v1/why", json={"target": "tax.py:1"}).json()["error"]
    elsewhere = {"target": "tax.py:1", "checkout": str(tmp_path)}
    assert http.post("/v1/why", json=elsewhere).status_code == 403
