"""The real hook and the real daemon, each in a process of its own."""

import json
import os
import resource
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time

import apsw
import httpx
import msgspec
import pytest

from tests.daemons import (
    HOOK,
    claude,
    context_of,
    cursor,
    daemon_of,
    eventually,
    hook,
    step_texts,
    write_turns,
)
from tests.support import day, files_containing
from yesterlog.api import InvalidInput, Memory
from yesterlog.api.cli.warm_recall import warm_recall
from yesterlog.api.ipc import client, control, files
from yesterlog.api.ipc.endpoint import endpoint

pytestmark = pytest.mark.usefixtures("on_demand")
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def prompt(folder, text):
    return cursor("beforeSubmitPrompt", folder, prompt=text)


def starts(home):
    return (home / files.LOG).read_text().count(" serves ")


def test_twenty_hooks_at_once_start_one_daemon_and_each_arrives_once(memory, home, shop):
    texts = [f"prompt number {n}" for n in range(20)]
    hooks = [subprocess.Popen(HOOK, stdin=subprocess.PIPE) for _ in texts]
    for process, text in zip(hooks, texts, strict=True):
        with process.stdin:
            process.stdin.write(json.dumps(prompt(shop, text)).encode())
    assert [process.wait(10) for process in hooks] == [0] * 20
    eventually(lambda: len(step_texts(memory)) >= 20)
    assert client.ping(home)["pid"] == files.lock_holder(home)
    assert control.stop(home)
    assert starts(home) == 1
    assert sorted(step_texts(memory)) == sorted(texts)
    assert not control.stop(home)


def test_a_frozen_daemon_is_replaced_and_the_hook_is_not_lost(memory, home, shop):
    control.ensure_running(home)
    frozen, port = files.lock_holder(home), endpoint(home).port
    os.kill(frozen, signal.SIGSTOP)
    assert hook(prompt(shop, "sent to a frozen daemon")) is None
    assert eventually(lambda: step_texts(memory)) == ["sent to a frozen daemon"]
    report = client.ping(home)
    assert report["pid"] != frozen
    assert report["url"].endswith(f":{port}")


def test_stale_files_that_name_a_stranger_get_nobody_signalled(home):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as stranger:
        files.prepare(home)
        for name in (files.LOCK, files.SOCKET, files.START_LOCK):
            (home / name).write_text(str(stranger.pid))
        assert not control.stop(home)
        control.ensure_running(home)
        assert control.stop(home)
        stranger.communicate(b"\n")
    assert stranger.returncode == 0


def test_a_home_too_deep_for_a_socket_address_works(scratch_user, shop, monkeypatch):
    home = scratch_user / ("deep " * 30) / "häuser"
    monkeypatch.setenv("YESTERLOG_HOME", str(home))
    with daemon_of(home), Memory.open(home) as memory:
        memory.pin(memory.remember("Deploy only from main."))
        control.ensure_running(home)
        told = eventually(lambda: hook(claude("SessionStart", shop, source="startup")))
        assert "Deploy only from main." in context_of(told)
        found = client.call(home, "recall", {"query": "deploy", "folder": str(shop)})
        assert [hit["text"] for hit in found["hits"]] == ["Deploy only from main."]
        with pytest.raises(InvalidInput, match="give `project`"):
            client.call(home, "recall", {"query": "deploy"})
        monkeypatch.setenv("YESTERLOG_EMBEDDER", "another")
        assert client.call(home, "recall", {"query": "deploy", "project": "shop"}) is None


def test_a_warm_daemon_recalls_what_the_library_does(memory, home):
    memory.remember("Deploy only from main.", at=day(0))
    asked = {"k": 3, "now": day(1), "kinds": ["memory"]}
    assert warm_recall("deploy", **asked) is None
    control.ensure_running(home)
    warm = eventually(lambda: warm_recall("deploy", **asked))
    assert warm.reply == json.loads(msgspec.json.encode(memory.recall("deploy", **asked)))
    assert warm.hits[0].at == day(0)


def test_it_leaves_when_idle(home):
    control.ensure_running(home, idle_minutes=0.01)
    eventually(lambda: files.lock_holder(home) is None)
    assert not (home / files.SOCKET).exists()


def test_it_leaves_when_its_home_is_deleted(home):
    control.ensure_running(home)
    pid = eventually(lambda: (report := client.ping(home)) and report["warm"] and report["pid"])

    def has_ended():
        try:
            return os.kill(pid, 0)
        except ProcessLookupError:
            return True

    shutil.rmtree(home, ignore_errors=True)
    eventually(has_ended)


@pytest.mark.slow
def test_it_leaves_when_the_settings_change_so_that_the_next_one_has_them(home):
    control.ensure_running(home)
    (home / "settings.toml").write_text("redact = true\n")
    eventually(lambda: files.lock_holder(home) is None)


def test_a_killed_daemon_reads_on_and_sets_a_bad_row_aside(memory, home, shop):
    texts = [f"queued turn {n}" for n in range(99)]
    control.ensure_running(home)
    write_turns(shop, ("user", texts[0]))
    hook(claude("Stop", shop))
    eventually((home / files.FOLLOWING).exists)
    os.kill(files.lock_holder(home), signal.SIGKILL)
    turns = [("user", text) for text in texts[1:]]
    write_turns(shop, *turns[:50], '{"type": "user", "mess', *turns[50:])
    control.ensure_running(home)
    eventually(lambda: "skipped line 52 of" in (home / files.LOG).read_text())
    control.stop(home)
    assert step_texts(memory) == texts


def test_an_old_hook_keeps_its_event_from_a_newer_store_without_restart_loops(home, shop):
    Memory.open(home).close()
    log = apsw.Connection(str(home / "log.db"))
    log.pragma("user_version", 99)
    write_turns(shop, ("user", "from the transcript"))
    payloads = [prompt(shop, f"use the token {SECRET}"), claude("Stop", shop), prompt(shop, "two")]
    for number, payload in enumerate(payloads, 1):
        assert hook(payload) is None
        eventually(lambda n=number: len(list((home / files.SPOOL).glob("*"))) == n)
    assert (home / files.LOG).read_text().count("Upgrade Yesterlog") == 1
    assert "format 99" in control.last_failure(home)
    assert log.pragma("user_version") == 99
    assert files_containing(home, SECRET) == []

    log.pragma("user_version", 1)
    log.close()
    control.ensure_running(home)
    with Memory.open(home) as memory:
        eventually(lambda: len(step_texts(memory)) == 3)
    eventually(lambda: not list((home / files.SPOOL).iterdir()))
    assert control.last_failure(home) is None


def test_with_no_room_on_disk_a_hook_still_succeeds_in_silence(home, shop):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert hook(prompt(shop, "nowhere to go"), preexec_fn=no_room) is None


def test_a_hook_survives_any_input_and_any_home(home, shop, monkeypatch):
    control.ensure_running(home)
    odd = [b"", b"\xff\x00", b"[]", b"{}", b"[" * 100_000, claude("Unheard", shop, prompt=[1])]
    assert [hook(payload) for payload in odd] == [None] * len(odd)
    assert client.ping(home)["problems"] == []
    monkeypatch.setenv("YESTERLOG_HOME", str(home / "log.db" / "below a file"))
    assert hook(prompt(shop, "hello")) is None


def test_a_hook_whose_input_never_ends_gives_up():
    with subprocess.Popen(HOOK, stdin=subprocess.PIPE) as process:
        assert process.wait(5) == 0


def test_a_client_that_a_script_runs_can_be_kept_out_of_memory(home, shop, monkeypatch):
    monkeypatch.setenv("YESTERLOG_HOOKS", "off")
    assert hook(prompt(shop, "summarise these memories")) is None
    assert not home.exists()


def test_serve_answers_over_http_and_its_files_are_the_owners_alone(home, cli):
    command = [sys.executable, "-m", "yesterlog.api.cli", "serve", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, umask=0) as serving:
        report = json.loads(serving.stdout.readline())
        with httpx.Client(base_url=report["url"], trust_env=False, timeout=60) as http:
            assert http.get("/v1/status").status_code == 401
            assert http.get("/v1/status", headers=endpoint(home).headers).json()["events"] == 0
        assert cli.json("serve")["pid"] == serving.pid
        shared = [p for p in (home, *home.rglob("*")) if stat.S_IMODE(p.stat().st_mode) & 0o077]
        assert cli.json("stop") == {"stopped": True}
    assert shared == []
    assert serving.returncode == 0
    assert cli("serve", "--status").status == 1


@pytest.mark.slow
def test_a_port_that_is_taken_is_reported_and_can_be_moved(home, cli):
    with socket.create_server(("127.0.0.1", endpoint(home).port)):
        report = cli.json("serve", "--detach")
        assert report["url"] is None
        assert "--port" in report["problems"][0]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            free = probe.getsockname()[1]
        assert cli.json("serve", "--detach", "--port", free)["url"].endswith(f":{free}")


@pytest.mark.slow
def test_it_embeds_in_the_background(home, shop, monkeypatch):
    monkeypatch.delenv("YESTERLOG_EMBEDDER")
    hook(prompt(shop, "The checkout page times out under load."))
    with Memory.open(home) as memory:
        eventually(lambda: step_texts(memory))
        eventually(lambda: time.sleep(0.5) or memory.status().projections["vector"].lag == 0, 300)
