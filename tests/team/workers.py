"""Builders for tests of workers, each a real process on the real broker."""

import http.client
from contextlib import closing, contextmanager, suppress

from deploy.local_worker import LocalWorker, wait_until_serving
from tests.team.members import eventually
from yesterlog.api.worker.tokens import Tokens
from yesterlog.events.kafka.records import partition_of

PARTITIONS = 4


class Fleet:
    """The workers of one topic."""

    def __init__(self, connection, folder):
        self.connection = connection
        self._folder = folder
        self._started = []

    def start(self, name, *options, env=None):
        kafka = ("--brokers", self.connection.brokers[0], "--topic", self.connection.topic)
        env = {"YESTERLOG_EMBEDDER": "none", **(env or {})}
        self._started.append(LocalWorker(self._folder / name, *kafka, *options, env=env))
        return self._started[-1]

    def running(self):
        return [worker for worker in self._started if worker.process.poll() is None]

    def settle(self):
        wait_until_serving(self.running(), PARTITIONS)

    def owner(self, project):
        number = partition_of(project, PARTITIONS)
        return eventually(lambda: next((w for w in self.running() if number in w.serves()), None))

    def other(self, project):
        owner = self.owner(project)
        return next(worker for worker in self.running() if worker is not owner)

    def token(self, member, *projects, write=True):
        with closing(Tokens(self.connection)) as tokens:
            return tokens.create(member, projects, write=write)[0]

    def stop(self):
        for worker in self._started:
            worker.stop(kill=True)
            print(f"{worker.home.name}:\n{worker.log_file.read_text()}")  # shown if a test fails


@contextmanager
def fleet_of(connection, folder):
    fleet = Fleet(connection, folder)
    try:
        yield fleet
    finally:
        fleet.stop()


def answer(call, seconds=60):
    """As a client should: try again while the worker is out of reach or says 503."""

    def attempt():
        with suppress(OSError, http.client.HTTPException):
            if (reply := call()).status != 503:
                return reply

    return eventually(attempt, seconds)


def memories(worker, token, project):
    reply = answer(lambda: worker.get("memories", token, project=project))
    assert reply.status == 200, reply
    return [memory["text"] for memory in reply.json["memories"]]
