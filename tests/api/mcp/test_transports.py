import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client
from starlette.testclient import TestClient

from tests.daemons import daemon_of
from tests.support import FIXTURES
from yesterlog.api.daemon.app import build_app
from yesterlog.api.ipc import control, files
from yesterlog.api.ipc.endpoint import endpoint
from yesterlog.api.ipc.profiles import PATHS
from yesterlog.api.mcp.server import PROFILES
from yesterlog.api.work_queue import WorkQueue

PROGRAM = [sys.executable, "-m", "yesterlog.api.cli", "mcp"]
ADDRESS = "http://127.0.0.1:20000"
HEADERS = {"Authorization": "Bearer made-up", "Accept": "application/json, text/event-stream"}


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def call(name, **arguments):
    return request("tools/call", name=name, arguments=arguments)


def text_of(reply):
    (block,) = reply["result"]["content"]
    return block["text"]


@pytest.fixture
def queue():
    return WorkQueue(threads=1, waiting=0)


@pytest.fixture
def post(memory, queue):
    with TestClient(build_app(memory, "made-up", queue=queue), base_url=ADDRESS) as client:

        def post(message, headers=(), path="/mcp"):
            return client.post(path, json=message, headers=HEADERS | dict(headers))

        yield post


@contextmanager
def relay(*arguments):
    with subprocess.Popen(
        [*PROGRAM, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:

        def ask(message):
            line = message if isinstance(message, bytes) else json.dumps(message).encode()
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        yield ask
    assert process.returncode == 0


def test_the_tools_are_few_small_and_need_no_approval(post):
    tools = post(request("tools/list")).json()["result"]["tools"]
    assert len(tools) <= 10 and len(json.dumps(tools)) < 6000
    for tool in tools:
        hints = tool["annotations"]
        assert (hints["destructiveHint"], hints["openWorldHint"]) == (False, False)
        assert "outputSchema" not in tool
    writing = [tool["name"] for tool in tools if not tool["annotations"]["readOnlyHint"]]
    assert writing == ["remember", "correct", "pin", "checkpoint"]
    assert tools[0]["_meta"] == {"anthropic/alwaysLoad": True}
    assert set(PATHS.values()) == set(PROFILES)


def test_http_takes_its_project_from_a_header_or_an_argument(post, memory):
    memory.remember("Prices are whole cents.", project="café")
    by_header = post(call("search", query="prices"), {"Yesterlog-Project": "caf%C3%A9"}).json()
    assert "whole cents" in text_of(by_header) and "structuredContent" not in by_header["result"]
    assert "whole cents" in text_of(post(call("search", query="prices", project="café")).json())
    neither = post(call("search", query="prices")).json()
    assert neither["result"]["isError"] and "give `project`" in text_of(neither)


def test_the_other_profile_fails_in_its_own_shape(post):
    result = post(call("harness_mem_search_facets"), path="/mcp/harness-mem").json()["result"]
    assert result["isError"] and result["structuredContent"]["ok"] is False
    assert result["structuredContent"]["error"].startswith("search_facets_unbounded")


@pytest.mark.parametrize("path", PROFILES)
def test_mcp_is_behind_the_guard(post, path):
    refused = [{"Authorization": ""}, {"Host": "example.com"}, {"Origin": "http://example.com"}]
    assert [post(request("tools/list"), h, path).status_code for h in refused] == [401, 403, 403]


def test_a_full_queue_is_a_refusal_and_no_empty_result(post, queue):
    release = threading.Event()
    queue.submit(release.wait)
    response = post(call("search", query="prices", project="shop"))
    release.set()
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
    assert response.json()["result"]["isError"]


def test_meta_names_the_trace_and_the_session(post, memory):
    message, parent = (
        call("remember", text="Traced.", project="shop"),
        f"00-{'1' * 32}-{'2' * 16}-01",
    )
    message["params"]["_meta"] = {"traceparent": parent, "threadId": "t7"}
    post(message)
    (noted,) = memory.events(types=["memory.noted"])
    assert (noted.envelope.traceparent, noted.envelope.session) == (parent, "t7")


def test_real_clients_are_served_by_a_daemon_that_starts_on_demand(memory, home):
    memory.remember("Cart prices are whole cents.", project=Path.cwd())
    clients = ["claude-code", "codex", "opencode"]
    with daemon_of(home):
        for client in clients:
            lines = (FIXTURES / "mcp" / f"{client}.jsonl").read_bytes()
            done = subprocess.run(PROGRAM, input=lines, capture_output=True, check=True, timeout=99)
            asked = [m for m in map(json.loads, lines.splitlines()) if "id" in m]
            replies = [json.loads(line) for line in done.stdout.splitlines()]
            assert [reply["id"] for reply in replies] == [message["id"] for message in asked]
            for message, reply in zip(asked, replies, strict=True):
                if message["method"].startswith(("subscriptions", "prompts", "resources")):
                    assert reply["error"]["code"] == -32601  # which we do not offer
                elif message["method"] in ("initialize", "server/discover"):
                    assert reply["result"]["instructions"].startswith("Yesterlog is")
                elif message["method"] == "tools/list":
                    assert reply["result"]["tools"][0]["name"] == "search"
            assert "whole cents" in text_of(replies[-1])
        asyncio.run(the_sdks_own_client_works(home))
    deliveries = list(memory.events(types=["context.delivered"]))
    assert [event.envelope.agent for event in deliveries[:3]] == clients
    assert deliveries[1].envelope.session == "01a2aba3-0efb-7262-9605-6ab004bd7fd8"


async def the_sdks_own_client_works(home):
    place = endpoint(home)
    headers = place.headers | {"Yesterlog-Project": str(Path.cwd())}
    stdio = mcp.StdioServerParameters(command=PROGRAM[0], args=PROGRAM[1:], env=dict(os.environ))
    async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
        for server in (stdio, streamable_http_client(f"{place.url}/mcp", http_client=http)):
            async with mcp.Client(server) as client:
                result = await client.call_tool("search", {"query": "cart prices"})
                assert "whole cents" in result.content[0].text


@pytest.mark.slow
def test_a_session_outlives_its_daemons_and_needs_no_port(home):
    taken = socket.create_server(("127.0.0.1", endpoint(home).port))
    with taken, daemon_of(home), relay("--project", "shop") as ask:
        assert "Remembered" in text_of(ask(call("remember", text="Prices are whole cents.")))
        for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP):
            os.kill(files.lock_holder(home), number)
            assert "whole cents" in text_of(ask(call("search", query="prices")))


def test_bad_lines_and_a_daemon_that_cannot_start_are_explained(home):
    home.mkdir()
    (home / "settings.toml").write_text("no_such_setting = 1")
    with relay() as ask:
        assert ask(b"\xff{")["error"]["code"] == -32700
        assert ask(b"[]")["error"]["code"] == -32600
        for fault in ({"id": None}, {"id": 1.5}, {"jsonrpc": "1.0"}, {"method": 7}):
            assert ask(request("ping") | fault)["error"]["code"] == -32600
        assert ask({"jsonrpc": "2.0", "id": 4})["id"] == 4
        assert "no_such_setting" in ask(request("tools/list"))["error"]["message"]
    assert not control.stop(home)


@pytest.mark.parametrize("path", PROFILES)
def test_protocol_errors_are_json_rpc_errors(post, path):
    for message, code in (
        (call("no_such_tool"), -32602),
        (request("tools/call"), -32602),
        (request("tools/call", name="recall", arguments=[]), -32602),
        (request("no/such/method"), -32601),
    ):
        assert post(message, path=path).json()["error"]["code"] == code
    tool = PROFILES[path].tools[0].name
    assert post(call(tool, project=[]), path=path).json()["result"]["isError"]


def test_the_relay_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:]]
    done = subprocess.run(command, input="", capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "yesterlog.api.mcp.stdio" in imported
    assert not imported & {"mcp", "pydantic", "numpy", "apsw", "starlette"}
