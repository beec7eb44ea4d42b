"""The real OpenCode and Claude Code, a scripted model and a small local repository."""

import json
import os

import pytest

from tests.clients import network
from tests.clients.drivers import ClaudeCode, OpenCode, install
from tests.clients.model_server import ModelServer, Move
from tests.evals.datasets import ISSUES, curriculum, write
from tests.evals.experiments.conftest import means
from tests.support import files_containing, git, repository
from yesterlog.api import Memory

pytestmark = pytest.mark.clients

FINDING = "The rounding lives in the marmot helper of shop.py."


@pytest.fixture
def server(monkeypatch, tmp_path):
    assert network.interfaces_that_are_up() == ["lo"], "run `make test-clients`"
    programs = install(tmp_path / "bin", (ClaudeCode, OpenCode))
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    with ModelServer() as server:
        yield server
        server.shutdown()


@pytest.fixture
def commit(tmp_path):
    origin = repository(tmp_path / "acme" / "shop")
    (origin / "shop.py").write_text("".join(f"LIMIT_{n} = {n}\n" for n in range(1, 9)))
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Add the shop")
    return git(origin, "rev-parse", "HEAD")


def test_opencode_carries_yesterlog_to_the_next_task(lab, server, commit, tmp_path):
    def shell(command):
        return Move(tool="bash", input={"command": command, "description": "Run it"})

    tasks = curriculum(commit)
    del tasks["sequences"][0]["tasks"][1]
    write(lab.data / "swe-bench-cl" / "SWE-Bench-CL-Curriculum.json", tasks)
    lab.use(f"{server.url}/v1")
    search = Move(tool="yesterlog_search", input={"query": "rounding helper"})
    server.moves = [shell("echo ROUND = 3 >> shop.py; env"), Move(FINDING)]
    server.moves += [search, shell("echo CACHE = 9 > cache.py")]

    cell = lab.cells(
        *("swe-bench-cl", "--models", "small", "--memory", "yesterlog", "--no-retest"),
        *("--repositories", f"{tmp_path}/{{repo}}"),
    )["small:yesterlog"]

    opening, after_env, _, after_search, _ = server.requests
    assert ISSUES["acme__shop-1"] in opening
    assert not any(word in opening for word in ("marmot", "gold patch", "A hint."))
    assert "TMPDIR" in after_env and "made-up-first" not in after_env
    assert "marmot" in after_search
    assert means(cell, "relevancy", "recency", "resolved") == [1, 1, None]
    assert means(cell, "efficiency")[0] > 0

    (predictions,) = (lab.out / "predictions").iterdir()
    first, second = (row["model_patch"] for row in json.loads(predictions.read_text()))
    assert "+ROUND = 3" in first and "+CACHE = 9" in second and "ROUND" not in second
    report = tmp_path / f"{predictions.stem}.run.json"
    write(report, {"resolved_ids": ["acme__shop-3"], "unresolved_ids": ["acme__shop-1"]})
    graded = json.loads(lab.evals("report", lab.out, "--grades", report, "--json").out)
    assert means(graded["cells"][0], "resolved") == [0.5]

    with Memory.open(lab.out / "log") as log:
        assert [session.tool_calls for session in log.sessions(all_projects=True)] == [2, 1]
        assert list(log.events(types=["context.delivered"]))
    assert files_containing(lab.out, "made-up-first") == []


def test_claude_code_is_stopped_resumed_and_scored_on_what_it_read(lab, server, commit, tmp_path):
    gold = json.dumps([{"file": "shop.py", "start_line": 3, "end_line": 6}])
    row = {"repo": "acme/shop", "language": "python", "base_commit": commit, "gold_context": gold}
    row["problem_statement"] = "Change the rounding."
    write(lab.data / "contextbench_verified.json", [row | {"instance_id": id} for id in "12"])
    lab.use(server.url, "anthropic")
    grid = "--models", "small", "--memory", "grep", "--client", "claude-code"
    arguments = "contextbench", *grid, "--repositories", f"{tmp_path}/{{repo}}"
    reads = [
        Move(tool="Read", input={"file_path": "shop.py", "offset": 2, "limit": 2}),
        Move(tool="Bash", input={"command": "tail -n 3 shop.py"}),
    ]

    server.moves = [*reads, Move(FINDING, tokens=500_000)]
    stopped = lab.run(*arguments, "--max-tokens", 500_500)
    assert "ceiling of 500,500 tokens" in stopped.err and "1 of 2" in stopped.out

    server.moves, server.requests = [*reads], []
    cell = lab.cells(*arguments)["small:grep"]
    assert len(server.requests) == 3 and "marmot" in server.requests[0]
    assert means(cell, "line precision", "line recall", "file F1") == pytest.approx([0.4, 0.5, 1])
