import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import Cli
from yesterlog.api import Memory, Settings

# The model is downloaded once, into the real user's cache, although each test has its own HOME.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


@pytest.fixture(autouse=True)
def scratch_user(tmp_path_factory, monkeypatch):
    """No test sees the real user's home, clients or keys, and none embeds unless it asks to."""
    user = tmp_path_factory.mktemp("user")
    foreign = ("YESTERLOG_", "CLAUDE", "CODEX_", "OPENCODE_", "ANTHROPIC_", "OPENAI_", "XDG_")
    for name in list(os.environ):
        if name.startswith((*foreign, "PI_", "GEMINI_", "COPILOT_", "OTEL_", "TRACEPARENT")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("YESTERLOG_HOME", str(user / "home"))
    monkeypatch.setenv("YESTERLOG_EMBEDDER", "none")
    (user / "work").mkdir()
    monkeypatch.chdir(user / "work")
    return user


@pytest.fixture
def home(scratch_user):
    return scratch_user / "home"


@pytest.fixture
def memory(home):
    with Memory.open(home) as memory:
        yield memory


@pytest.fixture
def embedding_memory(home):
    """A memory with the real default embedding model."""
    with Memory.open(home, settings=Settings()) as memory:
        yield memory


@pytest.fixture
def cli(capfd):
    """Runs the command line in this process: `cli("status")`, `cli.json("status")`."""
    return Cli(capfd)


@pytest.fixture
def program():
    """Runs the installed command line in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "yesterlog.api.cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, timeout=300, check=False, **options)

    return run
