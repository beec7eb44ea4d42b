"""Which projects a home shares over Kafka, and what it reports of them."""

import msgspec

from yesterlog.events.kafka.connection import Connection
from yesterlog.events.kafka.records import Member
from yesterlog.events.log.store import Log
from yesterlog.processors.relay.checkpoints import Refusal

_STATE = "team:memberships"


class Membership(msgspec.Struct, frozen=True, kw_only=True):
    project: str
    """The key that the whole team knows it by."""
    member: str
    steps: bool = False
    connection: Connection


class Round(msgspec.Struct, frozen=True):
    project: str
    sent: int
    received: int
    set_aside: int


class TeamStatus(Membership, frozen=True, kw_only=True):
    to_send: int
    to_receive: int | None
    """Records in the project's partition, some of them other projects'. None if out of reach."""
    problem: str | None
    members: list[Member]
    set_aside: int
    refusals: tuple[Refusal, ...]


def load_memberships(log: Log) -> list[Membership]:
    return msgspec.json.decode(log.state(_STATE) or b"[]", type=list[Membership])


def save_memberships(log: Log, memberships: list[Membership]) -> None:
    log.set_state(_STATE, msgspec.json.encode(memberships))
