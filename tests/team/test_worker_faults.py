"""Workers that are killed, wiped or stuck, and a broker that dies under them."""

import itertools
import random
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import apsw
import pytest

from deploy.local_worker import project_in
from tests.support import step
from tests.team.members import eventually, on_topic, whole_topic
from tests.team.workers import PARTITIONS, answer, fleet_of, memories
from yesterlog.api import Memory
from yesterlog.api.worker.home import partition_home
from yesterlog.events.kafka.records import Record, partition_of
from yesterlog.events.kafka.stream import Writer
from yesterlog.events.kafka.topic import check_topic
from yesterlog.processors.worker.stream import feed

PROJECTS = [project_in(number, PARTITIONS) for number in range(PARTITIONS)]
SHOP = partition_of("shop", PARTITIONS)


@pytest.fixture
def fleet(connection, tmp_path):
    with fleet_of(connection, tmp_path) as fleet:
        yield fleet


def home_of(worker, connection, number):
    return partition_home(worker.home, check_topic(connection), number)


class Load:
    """A client for each partition sends numbered steps to any worker, each until it is told 200."""

    def __init__(self, fleet, token):
        self.acknowledged = {project: [] for project in PROJECTS}
        self._fleet, self._token = fleet, token
        self._stopping = threading.Event()

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(len(PROJECTS)) as pool:
            self._clients = [pool.submit(self._write, project) for project in PROJECTS]
            try:
                yield
            finally:
                self._stopping.set()
        self._raise_failures()

    def wait_for_progress(self):
        before = {project: len(ids) for project, ids in self.acknowledged.items()}

        def has_moved():
            self._raise_failures()
            return all(len(ids) >= before[p] + 10 for p, ids in self.acknowledged.items())

        eventually(has_moved, 180)

    def _raise_failures(self):
        for client in self._clients:
            if client.done():
                client.result()

    def _write(self, project):
        for number in itertools.count():
            if self._stopping.wait(0.1):
                return
            steps = [step(f"Step {number}", project=project, role="assistant", ref=str(number))]
            reply = answer(
                lambda s=steps: self._any_worker().post("record", self._token, steps=s),
                seconds=180,  # a write may have to outlast the broker's restart
            )
            assert reply.status == 200, reply
            self.acknowledged[project] += reply.json["ids"]

    def _any_worker(self):
        return random.choice(self._fleet.running())


def test_nothing_is_lost_or_doubled_through_a_kill_a_join_and_a_broker_crash(
    fleet, connection, broker, memory
):
    token = fleet.token("ci", *PROJECTS)
    doomed, survivor = fleet.start("doomed"), fleet.start("survivor")
    fleet.settle()
    load = Load(fleet, token)
    with load.running():
        load.wait_for_progress()
        with closing(Writer(connection)) as writer:
            for number, project in enumerate(PROJECTS):
                headers = [("project", project.encode())]
                poison = [Record(b"junk", b"\xff not JSON", headers), Record(b"bare", b"[]")]
                writer.write(number, [*poison, Record(b"tombstone", None)])
        load.wait_for_progress()

        doomed.stop(kill=True)
        load.wait_for_progress()
        newcomer = fleet.start("newcomer")
        fleet.settle()
        load.wait_for_progress()

        broker.stop(kill=True)
        reply = survivor.post("remember", token, project=PROJECTS[0], text="Unheard")
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
        broker.start()
        load.wait_for_progress()

    assert fleet.running() == [survivor, newcomer]
    fleet.settle()
    assert not on_topic(connection, "Unheard")
    for project in PROJECTS:
        memory.team_join(connection, member="ada", project=project)
    for number, (project, ids) in enumerate(load.acknowledged.items()):
        assert [event.envelope.id for event in memory.events(project=project)] == ids
        reply = answer(lambda p=project: newcomer.get("thread", token, project=p, session="s1"))
        assert [entry["id"] for entry in reply.json["entries"]] == ids[:1000]
        owner = fleet.owner(project)
        assert owner.request("/health", "").json["partitions"][str(number)]["set_aside"] == 2
        with Memory.open(home_of(owner, connection, number)) as partition:
            assert [event.envelope.id for event in partition.events()] == ids
            assert [session.steps for session in partition.sessions(project=project)] == [len(ids)]
            assert partition.verify().ok


def test_a_wiped_worker_rebuilds_from_the_topic_and_answers_503_until_then(
    fleet, connection, memory
):
    token = fleet.token("ci", "shop")
    worker = fleet.start("worker")
    stored = answer(lambda: worker.post("remember", token, text="Prices are in cents"))
    assert stored.status == 200
    assert worker.stop() == 0
    shutil.rmtree(worker.home)
    memory.record(step(f"Step {number}", role="assistant") for number in range(3000))
    memory.team_join(connection, member="ada", project="shop", steps=True)

    worker, refusals = fleet.start("worker"), set()

    def first_answer():
        was_ready = worker.request("/health", "").status == 200
        reply = worker.get("status", token)
        if reply.status != 503:
            return reply
        assert not was_ready
        refusals.add(reply.json["error"])

    assert eventually(first_answer, 120).json["events"] == 3001
    assert "the project's worker is catching up with the topic" in refusals
    assert memories(worker, token, "shop") == ["Prices are in cents"]
    assert worker.post("recall", token, query="2999").json["hits"][0]["text"] == "Step 2999"
    keys = [record.key for record in whole_topic(connection) if b"/" not in record.key]
    assert len(keys) == 3001  # it sent nothing back


def test_a_frozen_worker_is_replaced_and_catches_up_when_it_thaws(fleet):
    token = fleet.token("ci", "shop")
    fleet.start("one")
    fleet.start("two")
    fleet.settle()
    frozen, other = fleet.owner("shop"), fleet.other("shop")
    frozen.process.send_signal(signal.SIGSTOP)
    note = {"text": "Prices are in cents", "ref": "job-1"}
    assert other.post("remember", token, **note).status == 503  # it does not wait for ever
    assert answer(lambda: other.post("remember", token, **note)).status == 200
    frozen.process.send_signal(signal.SIGCONT)
    fleet.settle()
    assert [memories(worker, token, "shop") for worker in (frozen, other)] == [[note["text"]]] * 2


def test_a_stuck_worker_exits_and_keeps_its_home_to_itself_until_then(fleet, connection):
    worker = fleet.start("worker", "--patience", "15")
    fleet.settle()
    with closing(apsw.Connection(str(home_of(worker, connection, SHOP) / "log.db"))) as other:
        other.set_busy_timeout(30_000)
        other.execute("BEGIN IMMEDIATE")  # as a hung disk would, this stops every write
        second = fleet.start("worker")
        assert second.process.wait(60) == 1
        assert worker.process.wait(90) == 1
    log = worker.log_file.read_text()
    assert "another worker is using" in log
    assert "has made no progress for 15 seconds" in log


def test_a_worker_with_a_wrong_password_or_topic_says_so(connection, broker, cli, monkeypatch):
    monkeypatch.setenv("TEAM_PASSWORD", "wrong")
    login = ("--user", broker.user, "--password-env", "TEAM_PASSWORD")
    refused = cli("worker", "--port=0", "--brokers", broker.sasl, *login)
    assert refused.status == 1
    assert "wrong name, password or mechanism" in refused.err
    missing = cli("worker", "--port=0", "--brokers", broker.plaintext, "--topic", "mistyped")
    assert missing.status == 1
    assert "`yesterlog team init` creates it" in missing.err


def test_records_that_faust_drops_are_read_from_kafka(connection):
    with closing(Writer(connection)) as writer:
        writer.write(0, [Record(b"%d" % number, b"") for number in range(9)])
    records, taken = whole_topic(connection), []

    class Home:
        def offset(self, partition):
            return len(taken)

        def take(self, partition, records):
            taken.extend(record.offset for record in records)

    for delivered in ([0, 1], [1, 2, 0], [3, 6], [7, 8]):
        feed(connection, Home(), 0, [records[offset] for offset in delivered])
    assert taken == list(range(9))
