"""Times events on their way through Kafka, from this process to another that reads meanwhile."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from multiprocessing.connection import Connection as Pipe
from pathlib import Path
from typing import Any, NamedTuple

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from evals.model import EvalError
from yesterlog.events.kafka.connection import Connection
from yesterlog.events.kafka.records import Record
from yesterlog.events.log.store import Log
from yesterlog.events.recorder import Recorder
from yesterlog.processors.relay.membership import Membership
from yesterlog.processors.relay.relay import Relay

PROJECT = "shop"
_QUIET = {"metrics_enabled": False}
BARE: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "default": ({}, {}),
    "tuned": (
        {"batch_size": 2**18, "linger_ms": 500, **_QUIET},
        {"max_partition_fetch_bytes": 4 * 2**20, "max_poll_records": 2000, **_QUIET},
    ),
}
"""A producer's settings and a consumer's. The tuned ones are the relay's own."""

_SECONDS_TO_WAIT = 300

Receiver = Callable[[], AbstractContextManager[Callable[[], int]]]
"""Connects, and gives a function that receives some events and counts all so far."""


class Transfer(NamedTuple):
    seconds: float
    """From the first send to the last arrival."""
    cpu_seconds: float


def transfer_bare(connection: Connection, records: list[Record], settings: str) -> Transfer:
    """The records are encoded beforehand, and thrown away on arrival."""
    with bare_producer(connection, settings) as producer:

        def send() -> None:
            for record in records:
                producer.send(connection.topic, record.value, record.key, record.headers, 0)
            producer.flush()

        return _transfer(send, partial(_bare_receiver, connection, settings), len(records))


def transfer_relayed(connection: Connection, sender: Path, receiver: Path, count: int) -> Transfer:
    """From one log to the other, validated and stored durably."""
    with closing(Log(sender / "log.db")) as log, _relay(connection, log) as relay:
        return _transfer(relay.sync, partial(_relayed_receiver, connection, receiver), count)


def bare_producer(connection: Connection, settings: str = "default") -> "closing[Any]":
    producer = KafkaProducer(**connection.client_options(), **BARE[settings][0])
    producer.partitions_for(connection.topic)
    return closing(producer)


def bare_consumer(connection: Connection, settings: str = "default") -> "closing[Any]":
    consumer = KafkaConsumer(**connection.client_options(), **BARE[settings][1])
    consumer.assign([partition := TopicPartition(connection.topic, 0)])
    consumer.seek(partition, 0)
    return closing(consumer)


def _transfer(send: Callable[[], object], receiver: Receiver, count: int) -> Transfer:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_receive, args=(receiver, count, theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        _hear(ours)
        started, cpu = time.perf_counter(), time.process_time()
        send()
        cpu = time.process_time() - cpu + _hear(ours)
        return Transfer(time.perf_counter() - started, cpu)
    finally:
        process.kill()
        process.join()


def _hear(pipe: Pipe) -> float:
    if not pipe.poll(_SECONDS_TO_WAIT):
        raise EvalError("the receiver did not get every event")
    return float(pipe.recv())


def _receive(receiver: Receiver, count: int, pipe: Pipe) -> None:
    with receiver() as receive:
        pipe.send(started := time.process_time())
        while receive() < count:
            pass
        pipe.send(time.process_time() - started)


@contextmanager
def _bare_receiver(connection: Connection, settings: str) -> Iterator[Callable[[], int]]:
    with bare_consumer(connection, settings) as consumer:
        received = 0

        def receive() -> int:
            nonlocal received
            received += sum(map(len, consumer.poll(200).values()))
            return received

        receive()
        yield receive


@contextmanager
def _relayed_receiver(connection: Connection, home: Path) -> Iterator[Callable[[], int]]:
    with closing(Log(home / "log.db")) as log, _relay(connection, log) as relay:

        def receive() -> int:
            relay.step(0.2)
            return log.head()

        receive()
        yield receive


def _relay(connection: Connection, log: Log) -> Relay:
    membership = Membership(project=PROJECT, member=log.replica, steps=True, connection=connection)
    return Relay(Recorder(log), membership, list)
