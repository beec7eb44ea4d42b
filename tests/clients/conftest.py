from contextlib import contextmanager

import pytest

from tests.clients import network
from tests.clients.drivers import PROGRAMS, User
from tests.clients.model_server import ModelServer
from tests.daemons import daemon_of
from tests.support import repository


@pytest.fixture(scope="session")
def model():
    assert PROGRAMS.is_dir(), "run `make test-clients`, which installs the clients"
    assert network.interfaces_that_are_up() == ["lo"], "run `make test-clients`"
    with ModelServer() as server:
        yield server
        server.shutdown()


@contextmanager
def _new_user(tmp_path_factory, model):
    user = User(tmp_path_factory.mktemp("clients"), model)
    with daemon_of(user.home):
        yield user


@pytest.fixture
def newcomer(tmp_path_factory, model):
    """Has the clients, and has not run `setup`."""
    with _new_user(tmp_path_factory, model) as user:
        yield user


@pytest.fixture(scope="module")
def user(tmp_path_factory, model):
    """Has run `setup` and trusted the hooks. The daemon is warm."""
    with _new_user(tmp_path_factory, model) as user:
        user.yesterlog("setup")
        user.clients["codex"].trust_hooks()
        user.start_daemon()
        yield user


@pytest.fixture(params=["claude-code", "codex", "opencode"])
def client(request, user):
    return user.clients[request.param]


@pytest.fixture
def project(tmp_path):
    return repository(tmp_path / "shop")
