"""The relay beside bare kafka-python, a write's way to a teammate, and two workers against one."""

import argparse
import dataclasses
import itertools
import json
import random
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from operator import attrgetter
from pathlib import Path

from deploy.kafka.broker import Broker
from deploy.local_worker import LocalWorker, project_in, wait_until_serving
from evals.model import EvalError
from evals.speed.kafka_transfer import (
    BARE,
    PROJECT,
    Transfer,
    bare_consumer,
    bare_producer,
    transfer_bare,
    transfer_relayed,
)
from evals.speed.timing import Row, milliseconds
from evals.tables import table
from yesterlog.api import Memory, Settings
from yesterlog.api.ipc import control
from yesterlog.api.worker.tokens import Tokens
from yesterlog.events.kafka.connection import Connection
from yesterlog.events.kafka.records import Record, event_record, project_of
from yesterlog.events.kafka.stream import Writer
from yesterlog.events.kafka.topic import create_topic

PARTITIONS = 4
_SECONDS_TO_ARRIVE = 60
_CLIENTS = 8


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals speed-team", description=__doc__)
    parser.add_argument("--events", type=int, default=20_000, help="of about 1 KB each")
    parser.add_argument("--rounds", type=int, default=3, help="of throughput; the median counts")
    parser.add_argument("--writes", type=int, default=60, help="timed from write to recall")
    parser.add_argument("--requests", type=int, default=600, help="of each kind, to the workers")
    parser.add_argument("--brokers", help="HOST:PORT (default: start a local broker)")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    if min(args.events, args.rounds, args.requests, args.writes - 1) < 1:
        parser.error("it takes at least one event, one round, one request and two writes")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = args.brokers or stack.enter_context(Broker(folder / "kafka")).plaintext
        rows = [
            *_throughput(address, folder, args.events, args.rounds),
            *_latency(address, folder, args.writes),
            *_scaling(address, folder, args.events, args.requests),
        ]
    if args.json:
        print(json.dumps([dataclasses.asdict(row) for row in rows]))
    else:
        print(table([["Work", "Yesterlog", "Baseline", "Ratio", "Target"], *map(Row.cells, rows)]))
    return 0


def _topic(address: str, partitions: int = 1) -> Connection:
    connection = Connection(brokers=(address,), topic=f"speed-{uuid.uuid4().hex[:12]}")
    create_topic(connection, partitions)
    return connection


def _throughput(address: str, folder: Path, count: int, rounds: int) -> list[Row]:
    records = _fill(folder / "sender", count, [PROJECT])
    runs: dict[str, list[Transfer]] = {name: [] for name in (*BARE, "relay")}
    for number in range(rounds):
        for name in BARE:
            runs[name].append(transfer_bare(_topic(address), records, name))
        homes = (folder / "sender", folder / f"receiver-{number}")
        runs["relay"].append(transfer_relayed(_topic(address), *homes, count))
    clock, cpu = (
        {name: 1e6 * statistics.median(map(part, one)) / count for name, one in runs.items()}
        for part in (attrgetter("seconds"), attrgetter("cpu_seconds"))
    )
    return [
        Row("Relaying an event, against default bare", "µs", clock["relay"], clock["default"], 2),
        Row("Relaying an event, against tuned bare", "µs", clock["relay"], clock["tuned"], 2),
        Row("Its CPU on both sides, against tuned bare", "µs", cpu["relay"], cpu["tuned"]),
    ]


def _latency(address: str, folder: Path, count: int) -> list[Row]:
    bare, ours = _bare_delays(_topic(address), count), _delays(_topic(address), folder, count)
    return [
        Row("Write to a teammate's recall, p50", "ms", statistics.median(ours)),
        Row("Write to a teammate's recall, p95", "ms", _p95(ours), limit=1000),
        Row("Bare send to poll, p95", "ms", _p95(bare)),
    ]


def _scaling(address: str, folder: Path, count: int, requests: int) -> list[Row]:
    connection = _topic(address, PARTITIONS)
    projects = [project_in(number, PARTITIONS) for number in range(PARTITIONS)]
    records = _fill(folder / "history", count, projects)
    with closing(Writer(connection)) as writer:
        for number, project in enumerate(projects):
            writer.write(number, [record for record in records if project_of(record) == project])
    with closing(Tokens(connection)) as tokens:
        token, _ = tokens.create("benchmark", projects, write=True)
    two, one = (_served(connection, folder, n, token, projects, requests) for n in (2, 1))
    return [Row(f"Two workers against one: {work}", "ms", two[work], one[work]) for work in one]


def _served(
    connection: Connection, folder: Path, size: int, token: str, projects: list[str], count: int
) -> dict[str, float]:
    """Clients ask any worker, as behind a load balancer, so two workers forward half."""
    kafka = ("--brokers", connection.brokers[0], "--topic", connection.topic)
    chance = random.Random(2)
    with ExitStack() as stack:
        workers = []
        for number in range(size):
            home = folder / f"worker-{number}-of-{size}"
            workers.append(LocalWorker(home, *kafka, env={"YESTERLOG_EMBEDDER": "none"}))
            stack.callback(workers[-1].stop)
        rebuilding = milliseconds(lambda: wait_until_serving(workers, PARTITIONS, 600))
        pool = stack.enter_context(ThreadPoolExecutor(_CLIENTS))

        def each(route: str, field: str) -> float:
            def ask(number: int) -> None:
                fields = {"project": chance.choice(projects), field: _text(chance, 5)}
                if (reply := chance.choice(workers).post(route, token, **fields)).status != 200:
                    raise EvalError(f"a worker answered {reply.status}: {reply.json}")

            list(pool.map(ask, range(4 * _CLIENTS)))
            return milliseconds(lambda: list(pool.map(ask, range(count)))) / count

        return {
            "start and rebuild": rebuilding,
            "a recall": each("recall", "query"),
            "a write": each("remember", "text"),
        }


def _text(chance: random.Random, words: int) -> str:
    return " ".join(f"word{chance.randrange(2000)}" for _ in range(words))


def _fill(home: Path, count: int, projects: list[str]) -> list[Record]:
    chance = random.Random(1)
    steps = (
        {"role": "user", "text": _text(chance, 60), "project": project, "session": f"s{n // 200}"}
        for n, project in zip(range(count), itertools.cycle(projects))
    )
    with Memory.open(home, settings=Settings(embedder="none")) as memory:
        memory.record(steps)
        return [event_record(event) for event in memory.events()]


def _bare_delays(connection: Connection, count: int) -> list[float]:
    with bare_producer(connection) as producer, bare_consumer(connection) as consumer:
        return _time_arrivals(
            count,
            lambda word: producer.send(connection.topic, word.encode(), word.encode()),
            lambda word: bool(consumer.poll(1000)),
        )


def _delays(connection: Connection, folder: Path, count: int) -> list[float]:
    """Each member has its own daemon, which does the relaying."""
    with ExitStack() as stack:
        writer, reader = (stack.enter_context(Memory.open(folder / name)) for name in "ab")
        for memory in (writer, reader):
            memory.team_join(connection, member=memory.home.name, project=PROJECT)
            stack.callback(control.stop, memory.home)
            control.ensure_running(memory.home)

        def recalls(word: str) -> bool:
            return any(word in hit.text for hit in reader.recall(word, project=PROJECT).hits)

        return _time_arrivals(
            count, lambda word: writer.remember(f"The flag is {word}", project=PROJECT), recalls
        )


def _time_arrivals(
    count: int, write: Callable[[str], object], has_arrived: Callable[[str], bool]
) -> list[float]:
    """The first write is not counted: it waits for connections and models."""
    delays = []
    for _ in range(count + 1):
        time.sleep(random.uniform(0, 0.2))  # out of step with the relay's own rhythm
        word, start = f"flag{uuid.uuid4().hex}", time.perf_counter()
        write(word)
        while not has_arrived(word):
            if time.perf_counter() - start > _SECONDS_TO_ARRIVE:
                raise EvalError("a write never arrived")
            time.sleep(0.01)
        delays.append(1000 * (time.perf_counter() - start))
    return delays[1:]


def _p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[18]
