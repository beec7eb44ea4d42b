import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import step
from yesterlog.api.ipc import client, control
from yesterlog.api.ipc.endpoint import endpoint

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance,ignored_auth"


@pytest.mark.slow
def test_no_generated_request_breaks_the_daemon(memory, home, on_demand):
    memory.record([step("We pin httpx because the proxy breaks on newer ones.")])
    control.ensure_running(home)
    api = endpoint(home)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{api.url}/openapi.json"]
    options = [
        "--checks",
        CHECKS,
        "--max-examples",
        "25",
        "--seed",
        "1",
        "--phases",
        "examples,coverage,fuzzing",
    ]
    header = ["--header", f"Authorization: Bearer {api.token}"]
    run = subprocess.run([*command, *options, *header], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-8000:]
    assert client.ping(home)["problems"] == []
    assert memory.verify().ok
