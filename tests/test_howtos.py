"""Runs the `sh` blocks of each how-to, in order, in a project with some history."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.otlp import Collector
from tests.support import ROOT, repository

# A whole page, or one of its `##` sections.
HOWTOS = [
    "clients#What an agent is told",
    "clients#Switch a project off",
    "recall#Compare models",
    "memories",
    "dreaming",
    "audit",
    "storage#Forget",
    "storage#Retention",
    "storage#Backup and export",
    "storage#When something breaks",
    "sync",
    "teams#Through git",
    "integrations#HTTP",
    "integrations#MCP",
    "integrations#Your own projection",
    "integrations#OpenTelemetry",
]
HEADING_OR_BLOCK = r"^## ([^\n]*)|^```(\w*)\n(.*?)^```"


def shell_blocks(howto):
    page, _, wanted = howto.partition("#")
    text = (ROOT / f"docs/{page}.md").read_text()
    section, blocks = "", []
    for heading, language, code in re.findall(HEADING_OR_BLOCK, text, re.M | re.S):
        section = heading or section
        if language == "sh" and wanted in ("", section):
            blocks.append(code)
    return blocks


@pytest.fixture
def project(memory, tmp_path):
    folder = repository(tmp_path / "shop")
    memory.import_paths([ROOT / "tests/fixtures/shop_history.jsonl"], project=folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("howto", HOWTOS)
def test_the_commands_of_a_howto_run(howto, project):
    blocks = shell_blocks(howto)
    assert blocks
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with Collector() as collector:
        outcome = subprocess.run(
            ["bash", "-euxo", "pipefail", "-c", "\n".join(blocks)],
            cwd=project,
            env={**(collector.env() if "Telemetry" in howto else os.environ), "PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
    assert outcome.returncode == 0, outcome.stderr
