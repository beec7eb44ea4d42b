"""Runs the `sh` blocks of each how-to, in order, in a project with some history."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.otlp import Collector
from tests.support import ROOT, repository

HOWTOS = [
    "sharing",
    "portability",
    "context",
    "daemon",
    "mcp",
    "erasure",
    "replay",
    "telemetry",
    "guarantees",
    "audit",
    "viewer",
]


@pytest.fixture
def project(memory, tmp_path):
    folder = repository(tmp_path / "shop")
    memory.import_paths([ROOT / "api/cli/commands/demo_history.jsonl"], project=folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("page", HOWTOS)
def test_the_commands_of_a_howto_run(page, project):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / f"docs/{page}.md").read_text(), re.M | re.S)
    assert blocks
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with Collector() as collector:
        outcome = subprocess.run(
            ["bash", "-euxo", "pipefail", "-c", "\n".join(blocks)],
            cwd=project,
            env={**(collector.env() if page == "telemetry" else os.environ), "PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
    assert outcome.returncode == 0, outcome.stderr
