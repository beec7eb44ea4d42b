"""One real broker for all the tests of this folder, and a topic for each."""

import uuid
from pathlib import Path

import pytest

from deploy.kafka.broker import Broker
from yesterlog.events.kafka.connection import Connection
from yesterlog.events.kafka.topic import create_topic


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.team)


@pytest.fixture(scope="session")
def running_broker(tmp_path_factory):
    settings = {"log.cleaner.backoff.ms": 500, "log.segment.delete.delay.ms": 500}
    broker = Broker(tmp_path_factory.mktemp("kafka"), settings=settings)
    yield broker
    broker.stop(kill=True)


@pytest.fixture
def broker(running_broker):
    """A test may stop or restart it; the next test finds it running."""
    running_broker.start()
    return running_broker


@pytest.fixture
def new_topic(broker):
    """A connection to a topic that does not exist yet."""
    return Connection(brokers=(broker.plaintext,), topic=f"test-{uuid.uuid4().hex[:12]}")


@pytest.fixture
def connection(new_topic):
    """A connection to a fresh topic of four partitions."""
    create_topic(new_topic, partitions=4)
    return new_topic
