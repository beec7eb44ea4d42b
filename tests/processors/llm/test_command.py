"""`learn` through a command, with a user at hand and without."""

import json
import os
import shlex
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from tests.daemons import eventually
from tests.processors.learning.lessons.support import RULE, current, lesson, said
from tests.support import day, files_containing
from yesterlog.api import Memory
from yesterlog.api.settings import LearningSettings, Settings
from yesterlog.events.errors import YesterlogError
from yesterlog.processors.learning.lessons.asking import run_lock

SHOP = ("--project", "shop")
WORDS = "each migration needs its down step"
REPLY = json.dumps({"lessons": [lesson(RULE, ("u1", WORDS), explicit=True)]})
ANSWER = f"echo {shlex.quote(REPLY)}"


class Program:
    """A shell script that notes each prompt that it is given."""

    def __init__(self, folder):
        self.path, self._prompts = folder / "claude", folder / "prompts"
        self.does(ANSWER)

    def does(self, script):
        self.path.write_text(f"#!/bin/sh\ncat >> {self._prompts}\n{script}\n")
        self.path.chmod(0o755)

    @property
    def calls(self):
        return self._prompts.read_text().count("# End of the data") if self._prompts.exists() else 0


@pytest.fixture
def model(tmp_path, monkeypatch):
    """It is also the first `claude` on the PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return Program(tmp_path / "bin")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, check=False)
    return state.stdout.strip()[:1] not in (b"", b"Z")


def test_it_says_what_it_would_send_and_spends_nothing_unasked(memory, cli, model):
    said(memory, WORDS, 1)
    refused = cli("learn", *SHOP)
    assert refused.status == 1 and model.calls == 0
    assert all(part in refused.err for part in ("1 turn", "Claude Code", "tokens", "--yes"))
    assert cli.json("learn", "--yes", *SHOP)["kept"] == 1
    assert cli.json("learn", *SHOP)["kept"] == 0
    assert (current(memory), model.calls) == ([RULE], 1)


def test_it_runs_in_an_empty_folder_and_leaves_nothing_running(memory, model, tmp_path):
    said(memory, WORDS, 1)
    seen = tmp_path / "seen"
    model.does(f'sleep 600 & echo $! "$YESTERLOG_HOOKS" "$PWD" $(ls -A) > {seen}; {ANSWER}')
    assert memory.learn(project="shop", command=f"sh {os.path.relpath(model.path)}").kept == 1
    child, hooks, folder = seen.read_text().split()
    assert hooks == "off" and not Path(folder).exists()
    eventually(lambda: not is_running(child))


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'Please run /login' >&2; exit 1", "status 1.*Please run /login"),
        ("true", "printed no reply"),
        ("sleep 600", "no reply within"),
        ("yes", "printed over"),
        ("echo I would rather not.", "may have refused"),
    ],
)
def test_a_failing_client_is_named_and_nothing_is_lost(home, model, script, cause):
    limits = LearningSettings(timeout_seconds=0.3 if "sleep" in script else 60, daily_tokens=1)
    with Memory.open(home, settings=Settings(embedder="none", learning=limits)) as memory:
        said(memory, WORDS, 1)
        model.does(script)
        with pytest.raises(YesterlogError, match=cause):
            memory.learn(project="shop")
        assert memory.status().problems == [] == files_containing(home, "/login")
    model.does(ANSWER)
    with Memory.open(home) as memory:
        assert memory.learn(project="shop").kept == 1


def test_a_client_does_not_outlive_a_killed_run(memory, model, tmp_path):
    said(memory, WORDS, 1)
    model.does(f"echo $$ > {tmp_path}/p; mv {tmp_path}/p {tmp_path}/pid; sleep 600")
    command = [sys.executable, "-m", "yesterlog.api.cli", "learn", "--yes", *SHOP]
    with subprocess.Popen(command) as run:
        eventually((tmp_path / "pid").exists)
        run.kill()
    eventually(lambda: not is_running((tmp_path / "pid").read_text().strip()))


def test_a_missing_program_and_a_second_run_are_refused(memory, cli, model):
    said(memory, WORDS, 1)
    assert "no program `no-such`" in cli("learn", "-y", "--command", "no-such -p", *SHOP).err
    assert "cannot be asked" in cli("learn", "-y", "--platform", "cursor", *SHOP).err
    with run_lock(memory._home.log):
        assert "another run" in cli("learn", "-y", *SHOP).err
    assert model.calls == 0


def test_unattended_it_needs_consent_a_finished_session_and_a_project_that_is_on(home, model):
    now = [day(1)]
    with Memory.open(home, clock=lambda: now[0]) as memory:
        said(memory, WORDS, 0, project="secret")
        memory.switch(False, project="secret")
        said(memory, WORDS, 0, session="old")
        memory.learn_when_due()
        assert model.calls == 0
        assert "Claude Code" in memory.learn_unattended(True)
        memory.dream(project="shop")
        assert model.calls == 0
        said(memory, "still at work", 1)
        assert len(memory.learn_when_due()) == 1
        memory.learn_when_due()
        assert (model.calls, memory.model_status().lag) == (1, 1)
        now[0] += timedelta(minutes=41)
        memory.learn_when_due()
        assert (model.calls, memory.model_status().lag) == (2, 0)
        memory.learn_unattended(False)
        said(memory, "one more", 0, session="older")
        memory.learn_when_due()
        assert (model.calls, memory.model_status()) == (2, None)


def test_a_run_of_the_users_counts_towards_the_cap_that_stops_the_daemon(home, model):
    settings = Settings(embedder="none", learning=LearningSettings(daily_tokens=500))
    with Memory.open(home, settings=settings) as memory:
        memory.learn_unattended(True)
        said(memory, WORDS, 1)
        memory.learn(project="shop")
        said(memory, WORDS, 2)
        memory.learn_when_due()
        status = memory.model_status()
        assert (model.calls, status.paused, status.lag) == (1, True, 1) and status.spent > 500


def test_a_failing_learner_is_shown_until_a_run_succeeds(memory, cli, model):
    said(memory, WORDS, 1)
    cli.json("learn", "--unattended", "on")
    model.does("exit 3")
    memory.learn_when_due()
    assert "status 3" in cli("status").err
    assert "claude-code is failing" in cli("doctor", "--platform", "cursor").out
    model.does(ANSWER)
    cli.json("learn", "--yes", *SHOP)
    assert cli("status").status == 0


@pytest.mark.parametrize(
    ("flags", "answers", "consents"),
    [(["--yes"], "y\ny\n", False), ([], "y\n\n", False), ([], "y\ny\n", True)],
)
def test_setup_offers_it(memory, cli, model, monkeypatch, flags, answers, consents):
    ours, theirs = os.openpty()
    os.write(ours, answers.encode())
    with open(theirs) as terminal:
        monkeypatch.setattr(sys, "stdin", terminal)
        assert cli("setup", "--platform", "claude", *flags).status == 0
    os.close(ours)
    assert bool(memory.learn_unattended()) == consents
    cli("setup", "--remove", "--yes")
    assert memory.learn_unattended() is None
