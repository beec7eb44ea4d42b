"""The Faust app: it assigns the partitions, and its agent feeds each to its home.

Faust's own offsets are not used. It acknowledges a batch even if the agent raises, and after a
rebalance it seeks back to them. So it commits none, and starts where each home's log says.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import faust
from aiokafka.abc import AbstractTokenProvider
from faust.app.base import BootStrategy
from faust.auth import OAuthCredentials
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from yesterlog.events.kafka.connection import Connection
from yesterlog.events.kafka.records import Record
from yesterlog.events.kafka.stream import Reader

# How long a dead worker's partitions wait for a new owner.
_SESSION_SECONDS = 10
_BATCH_RECORDS = 1000
_BATCH_SECONDS = 0.1


class PartitionOwner(Protocol):
    def own(self, partitions: set[int]) -> None:
        """From now on these are ours, and no others. It must not block."""

    def offset(self, partition: int) -> int: ...

    def take(self, partition: int, records: Sequence[Record]) -> None: ...


class _BootStrategy(BootStrategy):
    enable_kafka_producer = False  # writes go through the relay's Writer


class _App(faust.App):
    BootStrategy = _BootStrategy


class Stream:
    """Make it inside the running loop. `url` is where other workers reach this one."""

    def __init__(
        self, connection: Connection, homes: PartitionOwner, url: str, folder: Path
    ) -> None:
        self._connection = connection
        self._topic = connection.topic
        self._homes = homes
        self._error: BaseException | None = None
        self._unsettled_since: float | None = time.monotonic()
        app: Any = _App(
            f"{connection.topic}.workers",
            broker=[f"kafka://{broker}" for broker in connection.brokers],
            broker_credentials=_credentials(connection),
            broker_client_id="yesterlog-worker",
            broker_session_timeout=_SESSION_SECONDS,
            broker_heartbeat_interval=1,
            broker_request_timeout=30,
            broker_rebalance_timeout=20,
            broker_max_poll_records=_BATCH_RECORDS,
            canonical_url=url,
            consumer_auto_offset_reset="earliest",
            datadir=folder,
            key_serializer="raw",
            value_serializer="raw",
            stream_recovery_delay=0,
            stream_wait_empty=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        app.transport = _transport(app, homes.offset)
        topic = app.topic(connection.topic, acks=False, allow_empty=True)
        app.agent(topic, name="feed")(self._feed)
        app.on_partitions_revoked.connect(self._revoked, weak=False)
        app.on_partitions_assigned.connect(self._assigned, weak=False)
        self._app = app

    @property
    def error(self) -> BaseException | None:
        """Faust stays alive after a crash, so its caller has to ask."""
        crash: BaseException | None = self._app.crash_reason
        return self._error or crash

    def seconds_unsettled(self) -> float:
        """For how long it has been joining the group, or rebalancing."""
        since = self._unsettled_since
        return 0 if since is None else time.monotonic() - since

    def owner(self, partition: int) -> str | None:
        """The address of the partition's worker. None while the group rebalances."""
        if self._unsettled_since is not None:
            return None
        owners = self._app.assignor.external_topic_distribution.items()
        return next((url for url, held in owners if partition in held.get(self._topic, ())), None)

    async def start(self) -> None:
        try:
            await self._app.start()
        except Exception as error:
            self._error = error

    async def stop(self) -> None:
        await self._app.stop()

    async def _revoked(self, app: object, partitions: set[TP], **_: object) -> None:
        self._unsettled_since = self._unsettled_since or time.monotonic()
        self._homes.own(set())

    async def _assigned(self, app: object, partitions: set[TP], **_: object) -> None:
        self._homes.own({tp.partition for tp in partitions})
        self._unsettled_since = None

    async def _feed(self, stream: Any) -> None:
        try:
            async for events in stream.take_events(_BATCH_RECORDS, within=_BATCH_SECONDS):
                batches = defaultdict(list)
                for message in (event.message for event in events):
                    record = Record(message.key, message.value, message.headers, message.offset)
                    batches[message.partition].append(record)
                for partition, records in batches.items():
                    await asyncio.to_thread(feed, self._connection, self._homes, partition, records)
        except Exception as error:
            # If it were raised, Faust would restart the agent past the batch.
            self._error = error
            await asyncio.Future()


def feed(
    connection: Connection, homes: PartitionOwner, partition: int, records: Sequence[Record]
) -> None:
    """Hand the records to their home, and leave none out before or between them.

    Compaction leaves gaps, but so may Faust, which empties its queues at a rebalance.
    Only Kafka can tell the two apart.
    """
    offset = homes.offset(partition)
    news = {record.offset: record for record in records if record.offset >= offset}
    if not news:
        return
    last = max(news)
    if len(news) == last + 1 - offset:
        homes.take(partition, [news[number] for number in sorted(news)])
        return
    with Reader(connection, partition) as reader:
        reader.seek(max(offset, reader.offset))
        for batch in reader.read_until(last + 1):
            homes.take(partition, batch)


def _transport(app: Any, offset_of: Callable[[int], int]) -> driver.Transport:
    class Consumer(driver.Consumer):
        async def seek_to_committed(self) -> Mapping[TP, int]:
            offsets = {
                tp: await asyncio.to_thread(offset_of, tp.partition) for tp in self.assignment()
            }
            await self.seek_wait(offsets)
            return offsets

    transport = driver.Transport(app.conf.broker_consumer, app, loop=app.loop)
    transport.Consumer = Consumer  # type: ignore[misc]
    return transport


class _TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def token(self) -> str:
        return await asyncio.to_thread(self._connection.token)


def _credentials(connection: Connection) -> Any:
    context = connection.client_options().get("ssl_context")
    if connection.uses_oauth:
        return OAuthCredentials(oauth_cb=_TokenProvider(connection), ssl_context=context)
    if connection.user:
        return faust.SASLCredentials(
            username=connection.user,
            password=connection.password(),
            mechanism=connection.mechanism,
            ssl_context=context,
        )
    return context and faust.SSLCredentials(context)
