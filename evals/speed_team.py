"""The relay's throughput, and the time from a write to a teammate's recall, beside bare Kafka."""

import argparse
import json
import random
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from deploy.kafka.broker import Broker
from evals.model import EvalError
from yesterlog.api import Memory, Settings
from yesterlog.api.server import control
from yesterlog.events.log import Log
from yesterlog.events.recorder import Recorder
from yesterlog.events.stream_connection import Connection
from yesterlog.events.stream_records import Record, event_record
from yesterlog.events.stream_topic import create_topic
from yesterlog.processors.relay import Relay
from yesterlog.processors.relay_membership import Membership

PROJECT = "shop"
_BARE = {
    "bare, defaults": ({}, {}),
    "bare, the relay's settings": (
        {"batch_size": 2**18, "linger_ms": 500, "metrics_enabled": False},
        {
            "max_partition_fetch_bytes": 4 * 2**20,
            "max_poll_records": 2000,
            "metrics_enabled": False,
        },
    ),
}
_SECONDS_TO_ARRIVE = 60


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals speed-team", description=__doc__)
    parser.add_argument("--events", type=int, default=20_000, help="of about 1 KB each")
    parser.add_argument("--rounds", type=int, default=3, help="of throughput; the median counts")
    parser.add_argument("--writes", type=int, default=60, help="timed from write to recall")
    parser.add_argument("--brokers", help="HOST:PORT (default: start a local broker)")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    if min(args.events, args.rounds, args.writes - 1) < 1:
        parser.error("it takes at least one event, one round and two writes")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = args.brokers or stack.enter_context(Broker(folder / "kafka")).plaintext
        rates = _throughput(address, folder, args.events, args.rounds)
        delays = {
            "bare, send to poll": _percentiles(_bare_delays(_topic(address), args.writes)),
            "remember to recall": _percentiles(_delays(_topic(address), folder, args.writes)),
        }
    if args.json:
        print(json.dumps({"events_per_second": rates, "milliseconds": delays}))
        return 0
    for name, rate in rates.items():
        cells = (
            f"{step} {rate[step]:>7,.0f}/s ({rates['relay'][step] / rate[step]:.2f})"
            for step in rate
        )
        print(f"{name:28}", "  ".join(cells))
    print("In brackets: the relay's share of that rate.\n")
    for name, delay in delays.items():
        print(f"{name:28} p50 {delay['p50']:.0f} ms  p95 {delay['p95']:.0f} ms")
    return 0


def _topic(address: str) -> Connection:
    connection = Connection(brokers=(address,), topic=f"speed-{uuid.uuid4().hex[:12]}")
    create_topic(connection, partitions=1)
    return connection


def _throughput(address: str, folder: Path, count: int, rounds: int) -> dict[str, dict[str, float]]:
    records = _fill(folder / "sender", count)
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in (*_BARE, "relay")}
    for number in range(rounds):
        for name, settings in _BARE.items():
            seconds[name].append(_bare(_topic(address), records, *settings))
        homes = (folder / "sender", folder / f"receiver-{number}")
        seconds["relay"].append(_relayed(_topic(address), *homes, count))
    return {
        name: {
            "send": count / statistics.median(send for send, _ in times),
            "receive": count / statistics.median(receive for _, receive in times),
            "both": count / statistics.median(map(sum, times)),
        }
        for name, times in seconds.items()
    }


def _fill(home: Path, count: int) -> list[Record]:
    chance = random.Random(1)
    words = [f"word{number}" for number in range(2000)]
    texts = (" ".join(chance.choices(words, k=60)) for _ in range(count))
    with Memory.open(home, settings=Settings(embedder="none")) as memory:
        memory.record(
            {"role": "user", "text": t, "project": PROJECT, "session": "s"} for t in texts
        )
        return [event_record(event) for event in memory.events()]


@contextmanager
def _bare_clients(
    connection: Connection, producing: dict[str, Any], consuming: dict[str, Any]
) -> Iterator[tuple[Any, Any]]:
    options = connection.client_options()
    with (
        closing(KafkaProducer(**options, **producing)) as producer,
        closing(KafkaConsumer(**options, **consuming)) as consumer,
    ):
        producer.partitions_for(connection.topic)
        partition = TopicPartition(connection.topic, 0)
        consumer.assign([partition])
        consumer.seek(partition, 0)
        yield producer, consumer


def _bare(
    connection: Connection, records: list[Record], *settings: dict[str, Any]
) -> tuple[float, float]:
    """The same records, encoded beforehand, and thrown away on arrival."""
    with _bare_clients(connection, *settings) as (producer, consumer):
        start = time.perf_counter()
        for record in records:
            producer.send(connection.topic, record.value, record.key, record.headers, 0)
        producer.flush()
        sent = time.perf_counter()
        missing = len(records)
        while missing:
            if not (batches := consumer.poll(_SECONDS_TO_ARRIVE * 1000)):
                raise EvalError("the bare consumer did not get every record")
            missing -= sum(map(len, batches.values()))
        return sent - start, time.perf_counter() - sent


def _relayed(
    connection: Connection, sender: Path, receiver: Path, count: int
) -> tuple[float, float]:
    """From one log to the other, validated and stored durably."""
    seconds = []
    for home in (sender, receiver):
        membership = Membership(
            project=PROJECT, member=home.name, steps=True, connection=connection
        )
        with closing(Log(home / "log.db")) as log, Relay(Recorder(log), membership, list) as relay:
            start = time.perf_counter()
            done = relay.sync()
            seconds.append(time.perf_counter() - start)
        if done.sent + done.received != count:
            raise EvalError(f"the relay moved {done.sent + done.received} of {count} events")
    return seconds[0], seconds[1]


def _bare_delays(connection: Connection, count: int) -> list[float]:
    with _bare_clients(connection, {}, {}) as (producer, consumer):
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
        delays.append(time.perf_counter() - start)
    return delays[1:]


def _percentiles(seconds: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=20, method="inclusive")
    return {"p50": 1000 * cuts[9], "p95": 1000 * cuts[18]}
