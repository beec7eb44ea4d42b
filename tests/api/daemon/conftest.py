import pytest

from tests.daemons import LiveHooks, daemon_of


@pytest.fixture
def shop(scratch_user):
    return scratch_user / "work"


@pytest.fixture
def live(memory):
    (memory.home / "daemon").mkdir()
    hooks = LiveHooks(memory)
    yield hooks
    hooks.close()
    assert hooks.problems.current() == []


@pytest.fixture
def on_demand(home):
    with daemon_of(home):
        yield
