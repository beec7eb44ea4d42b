"""Builders for tests of memories and dreaming."""

from datetime import timedelta

from tests.support import START, day
from yesterlog.events.bodies import known_bodies
from yesterlog.events.bodies.deliveries import ContextDelivered
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.ids import random_id
from yesterlog.events.model import Draft


class Clock:
    """Stands still until it is moved."""

    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **period):
        self.now += timedelta(**period)
        return self.now


def note(id, number, text=None, **fields):
    fields = {"project": "shop", "origin": "user", **fields}
    return Draft(id=id, body=MemoryNoted(text or f"note {id}"), at=day(number), **fields)


def transition(type, *targets, **fields):
    fields = {"id": random_id(), "project": "shop", "origin": "user", "at": day(50), **fields}
    return Draft(body=known_bodies()[type](), targets=targets, **fields)


def deliver(memory, id, at, session="s1"):
    body = ContextDelivered("start", "what the agent was told")
    labels = {"project": "shop", "origin": "yesterlog", "session": session}
    memory._home.recorder.append([Draft(id=random_id(), body=body, at=at, targets=(id,), **labels)])


def remember(memory, *texts, **fields):
    """One memory a day in the project `shop`; returns their ids."""
    fields = {"project": "shop", **fields}
    return [memory.remember(text, **{"at": day(n - 30), **fields}) for n, text in enumerate(texts)]


def current(memory, **filters):
    return [record.text for record in memory.memories(**{"project": "shop", **filters})]


def statuses(memory, **filters):
    return {m.id: m.status for m in memory.memories(**{"project": "shop", "all": True, **filters})}


def digest(memory):
    return memory._home.projections.get("ledger").digest()


def port(number, service="api"):
    return f"The {service} port is {number}."
