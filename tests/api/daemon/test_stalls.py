"""A model that hangs, a daemon that is frozen and a disk that is full hold nothing else up."""

import fcntl
import os
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import httpx
import pytest

from tests.daemons import claude, context_of, cursor, eventually, hook, step_texts
from tests.ledger_support import Clock, current, remember
from tests.scripted_model import STALL, ScriptedModel
from tests.support import files_containing, step
from yesterlog.api import Memory
from yesterlog.api.clients.claude_code import ClaudeCode
from yesterlog.api.clients.cursor import Cursor
from yesterlog.api.ipc import client, control, files
from yesterlog.api.ipc.endpoint import endpoint

pytestmark = pytest.mark.usefixtures("on_demand")
KEY = "made-up-" + "key-9203"


@pytest.mark.slow
def test_fifty_dreams_with_a_hung_model_each_end_and_leave_nothing_running(home):
    texts = [
        "The mail queue is backed by Redis.",
        "The mail queue has been reworked and is now durable.",
    ]
    clock = Clock()
    with ScriptedModel(STALL) as model:
        settings = model.settings(timeout_seconds=0.1)
        with Memory.open(home, settings=settings, clock=clock) as memory:
            remember(memory, *texts)
            threads = set(threading.enumerate())
            for _ in range(50):
                clock.advance(days=1)  # past the pause that follows an outage
                assert memory.dream(project="shop").decisions == []
                assert memory.model_status().cause == "no reply within 0.1 seconds"
                assert memory.model_status().spent > 0  # today, so this dream did ask
            assert sorted(current(memory)) == sorted(texts)
            assert memory.sessions(project="shop") == []
            # The model's own threads end only when we hang up.
            eventually(lambda: set(threading.enumerate()) <= threads)


@pytest.mark.slow
def test_a_hung_model_delays_no_hook_shows_no_key_and_ends_with_the_daemon(
    memory, home, shop, monkeypatch
):
    memory.pin(memory.remember("Deploy only from main."))
    memory.record(step("The invoices come out wrong whenever the ledger job overlaps the backup"))
    memory.end_session("s1", project="shop")
    monkeypatch.setenv("MODEL_KEY", KEY)
    with ScriptedModel(STALL) as model:
        model.name_in(home, timeout_seconds=3600, api_key_env="MODEL_KEY")
        control.ensure_running(home)
        (call,) = eventually(lambda: model.calls, 90)
        assert KEY in call.headers["authorization"]

        told = eventually(lambda: hook(claude("SessionStart", shop, source="startup")))
        assert "Deploy only from main." in context_of(told)
        place, report = endpoint(home), client.ping(home)
        status = httpx.get(
            f"{place.url}/v1/status", headers=place.headers, trust_env=False, timeout=60
        )
        assert "scripted" in status.text and KEY not in f"{status.text}{report}"

        assert control.stop(home)
        eventually(lambda: not group_lives(report["pid"]))
    assert files_containing(home, KEY) == []


def group_lives(leader):
    try:
        os.killpg(leader, 0)
    except ProcessLookupError:
        return False
    return True


@contextmanager
def couriers_awaited():
    """Options for hooks. The block ends when the processes that they left behind have."""
    reading, writing = os.pipe()
    inherited = fcntl.fcntl(writing, fcntl.F_DUPFD, 256)  # a courier closes those below
    os.close(writing)
    with open(reading, "rb") as pipe:
        try:
            yield {"pass_fds": [inherited]}
        finally:
            os.close(inherited)
            pipe.read()


def test_with_a_frozen_daemon_no_event_gets_a_decision(memory, home, shop):
    payloads = [claude(event, shop, transcript_path=None) for event in ClaudeCode.hooks.events]
    payloads += [cursor(event, shop, prompt="sent once") for event in Cursor.hooks.events]
    control.ensure_running(home)
    frozen = files.lock_holder(home)
    os.kill(frozen, signal.SIGSTOP)
    with couriers_awaited() as options, ThreadPoolExecutor(4) as pool:
        assert set(pool.map(partial(hook, **options), payloads)) == {None}
    assert step_texts(memory).count("sent once") == 1
    assert files.lock_holder(home) != frozen


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_payload_that_met_a_full_disk_is_recorded_once_there_is_room(memory, home, shop):
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    full = (0, unlimited[1])
    control.ensure_running(home)
    daemon = files.lock_holder(home)
    resource.prlimit(daemon, resource.RLIMIT_FSIZE, full)

    payload = cursor("beforeSubmitPrompt", shop, prompt="sent to a full disk")
    with couriers_awaited() as options:
        no_room = partial(resource.setrlimit, resource.RLIMIT_FSIZE, full)
        assert hook(payload, preexec_fn=no_room, **options) is None
    eventually(lambda: "recording a hook's payload" in str(client.ping(home)))
    assert step_texts(memory) == []

    resource.prlimit(daemon, resource.RLIMIT_FSIZE, unlimited)
    eventually(lambda: "recording a hook's payload" not in str(client.ping(home, 30)["problems"]))
    assert step_texts(memory) == ["sent to a full disk"]
