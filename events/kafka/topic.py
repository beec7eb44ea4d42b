"""The topic's settings: keep every event for good, and drop an erased body in time."""

from collections.abc import Mapping
from typing import Any

import msgspec

from yesterlog.events.errors import InvalidInput
from yesterlog.events.kafka.clients import explained, load_kafka, open_client
from yesterlog.events.kafka.connection import Connection, StreamError
from yesterlog.events.limits import MAX_BODY_BYTES, MAX_ENVELOPE_BYTES

DEFAULT_PARTITIONS = 6
DEFAULT_COMPACTION_HOURS = 24.0

_LARGEST_RECORD = MAX_BODY_BYTES + MAX_ENVELOPE_BYTES + 2**15
_NEVER = 2**63 - 1


class Topic(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    id: str
    """Differs once the topic has been deleted and made again."""
    partitions: int
    replicas: int
    compaction_seconds: float | None
    """How long a replaced record may wait for compaction; None if unlimited or hidden from us."""
    created: bool = False


def create_topic(
    connection: Connection,
    partitions: int = DEFAULT_PARTITIONS,
    compaction_hours: float = DEFAULT_COMPACTION_HOURS,
) -> Topic:
    """Create the topic, or check the one that exists."""
    if not 1 <= partitions <= 1000:
        raise InvalidInput("a topic has between 1 and 1,000 partitions")
    if not 1 / 3600 <= compaction_hours <= 24 * 365:
        raise InvalidInput("compaction must come after between one second and one year")
    with explained(connection), open_client("KafkaAdminClient", connection) as admin:
        if topic := _describe(admin, connection.topic):
            return topic
        replicas = min(3, len(admin.describe_cluster()["brokers"]))
        settings = {
            "cleanup.policy": "compact",
            "retention.ms": "-1",
            "retention.bytes": "-1",
            "min.compaction.lag.ms": "0",
            "max.compaction.lag.ms": str(round(compaction_hours * 3_600_000)),
            # Segments close by time, which a member's wrong clock must not decide.
            "message.timestamp.type": "LogAppendTime",
            "max.message.bytes": str(2**20 + 12),
            "min.insync.replicas": str(max(1, replicas - 1)),
        }
        layout = {"num_partitions": partitions, "replication_factor": replicas, "configs": settings}
        admin.create_topics({connection.topic: layout}, wait_for_metadata=True)
        return msgspec.structs.replace(_existing(admin, connection.topic), created=True)


def check_topic(connection: Connection) -> Topic:
    """The topic, unless it is missing or misconfigured."""
    with explained(connection), open_client("KafkaAdminClient", connection) as admin:
        return _existing(admin, connection.topic)


def unfitness(settings: Mapping[str, str]) -> str | None:
    policies = {word.strip() for word in settings["cleanup.policy"].split(",")}
    limits = [name for name in ("retention.ms", "retention.bytes") if int(settings[name]) >= 0]
    if "delete" in policies and limits:
        return f"would lose history ({limits[0]}={settings[limits[0]]}); set cleanup.policy=compact"
    if "compact" not in policies:
        return "would keep erased text for ever; set cleanup.policy=compact"
    if int(settings["max.message.bytes"]) < _LARGEST_RECORD:
        return f"would refuse large events; set max.message.bytes to {_LARGEST_RECORD} or more"
    return None


def _existing(admin: Any, name: str) -> Topic:
    if topic := _describe(admin, name):
        return topic
    raise StreamError(f"the topic {name} does not exist; `yesterlog team init` creates it")


def _describe(admin: Any, name: str) -> Topic | None:
    kafka = load_kafka()
    (found,) = admin.describe_topics([name])
    error = kafka.errors.for_code(found["error_code"])
    if error is kafka.errors.UnknownTopicOrPartitionError:
        return None
    if error is not kafka.errors.NoError:
        raise error(name)
    described = admin.describe_configs(
        [kafka.admin.ConfigResource("topic", name)], config_filter="all"
    )
    # Empty for a member who may use the topic but not see its settings.
    settings = {key: entry["value"] for key, entry in described["topic"][name].items()}
    if settings and (problem := unfitness(settings)):
        raise StreamError(f"the topic {name} {problem}, or use another topic")
    lag = int(settings.get("max.compaction.lag.ms", _NEVER))
    return Topic(
        name=name,
        id=str(found.get("topic_id")),
        partitions=len(found["partitions"]),
        replicas=len(found["partitions"][0]["replica_nodes"]),
        compaction_seconds=None if lag == _NEVER else lag / 1000,
    )
