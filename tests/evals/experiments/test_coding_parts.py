"""The coding path, as far as it goes without a client."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from evals.benchmarks import swe_bench_cl
from evals.experiments import context_metrics, issues
from evals.experiments.budget import Stopped
from evals.experiments.checkouts import Checkout
from evals.experiments.coding_tasks import CodingTasks
from evals.experiments.config import Options, load_config
from evals.experiments.issues import Span
from evals.experiments.task_memory import CarriedMemory
from tests.evals.datasets import swe_tables, write
from tests.support import git, repository
from yesterlog.api import Memory
from yesterlog.events.bodies.sessions import Tool


def cell(memory):
    return load_config().cell(f"haiku:{memory}")


def test_only_a_dependency_that_came_earlier_is_gold(data):
    (history,) = swe_bench_cl.load(data)
    (question,) = history.questions
    gold = [turn.text for turn in history.turns if turn.session in question.gold]
    assert (question.id, gold[1]) == ("acme__shop-3", "Changed shop.py")
    assert len(history.turns) == 4


def test_with_memory_a_result_stands_only_after_the_same_earlier_tasks(data):
    (series,) = issues.load_swe_bench_cl(data)
    whole = CodingTasks(series, Options(data=data, out=data))
    later = whole.only({"acme__shop-2", "acme__shop-3"})
    assert later.keys(cell("none")) == whole.keys(cell("none"))[1:]
    assert not {*later.keys(cell("grep"))} & {*whole.keys(cell("grep"))}
    assert len({*whole.keys(cell("grep"))}) == 6  # with the retests


def test_swe_contextbench_starts_from_the_past_experience(data, tmp_path):
    name = "SWEContextBench_Related_Lite"
    rows = [row | {"base_commit": "0" * 40} for row in swe_tables()[name]]
    write(data / "swe-contextbench" / "data" / f"{name}.json", rows)
    (series,) = issues.load_swe_contextbench(data)
    checkout = Checkout(tmp_path / "checkout", series.repo)
    options = Options(data=data, out=data, depth=1)
    carried = CarriedMemory(tmp_path / "carried", checkout.folder, cell("grep"), options)
    for solved in series.experience:
        carried.add(solved.task, solved.transcript, from_elsewhere=True)
    issue = series.issues[1]
    (turn,) = carried.for_prompt(issue.text)
    assert carried.tasks_of([turn.session]) == [*issue.related] == ["acme__shop-2"]


@pytest.mark.parametrize("setting, current", [("yesterlog", 1), ("yesterlog-no-dreaming", 2)])
def test_without_dreaming_not_even_the_daemon_retires_a_memory(tmp_path, setting, current):
    checkout = Checkout(tmp_path / "checkout", "acme/shop")
    options = Options(data=tmp_path, out=tmp_path, vectors=False)
    carried = CarriedMemory(tmp_path / "carried", checkout.folder, cell(setting), options)
    for task, text in enumerate(["We use npm to install packages.", "We moved from npm to pnpm."]):
        write(tmp_path / f"{task}.jsonl", [{"role": "user", "text": text, "session": f"s{task}"}])
        carried.add(str(task), tmp_path / f"{task}.jsonl", from_elsewhere=True)
    carried.lend(tmp_path / "lent")
    with Memory.open(tmp_path / "lent") as memory:
        assert len(memory.memories(project=checkout.folder)) == current
        memory.dream(project=checkout.folder)
        assert len(memory.memories(project=checkout.folder)) == current


def test_a_checkout_hides_the_future_and_its_patch_holds_every_change(tmp_path):
    origin = repository(tmp_path / "acme" / "shop")
    (origin / "shop.py").write_text("one\ntwo")
    git(origin, "add", ".")
    git(origin, "commit", "-m", "The task's commit")
    commit = git(origin, "rev-parse", "HEAD")
    git(origin, "commit", "--allow-empty", "-m", "The fix")
    checkout, source = Checkout(tmp_path / "checkout", "acme/shop"), f"{tmp_path}/{{repo}}"

    checkout.reset(commit, source)
    assert git(checkout.folder, "log", "--all", "--format=%s") == "The task's commit"
    assert checkout.lengths() == {"shop.py": 2}
    (checkout.folder / "shop.py").write_text("three\n")
    git(checkout.folder, "commit", "-am", "The agent's")
    (checkout.folder / "new.py").write_text("four\n")
    (tmp_path / "patch").write_text(checkout.patch(commit))
    git(origin, "apply", tmp_path / "patch")
    assert (origin / "shop.py").read_text() + (origin / "new.py").read_text() == "three\nfour\n"

    checkout.reset(commit, source)
    assert checkout.patch(commit) == ""
    with pytest.raises(Stopped, match="git fetch failed for acme/shop"):
        checkout.reset("1" * 40, source)
    with pytest.raises(Stopped, match="not a commit"):
        checkout.reset("--help", source)


def test_a_missing_client_is_named(lab, model, monkeypatch):
    monkeypatch.setenv("PATH", "")
    outcome = lab.run("swe-bench-cl", "--models", "small")
    assert outcome.status == 1 and "opencode is not on the PATH" in outcome.err


def test_contextbench_finds_the_owner_and_drops_container_paths(tmp_path):
    paths = ["/workspace/acme__shop__0.1/src/a.go", "b.go", "/workspace/scratch.go"]
    gold = json.dumps([{"file": path, "start_line": 1, "end_line": 2} for path in paths])
    row = {"instance_id": "x", "original_inst_id": "acme__shop-5", "repo": "shop"}
    row |= {"language": "go", "base_commit": "", "problem_statement": "", "gold_context": gold}
    write(tmp_path / "contextbench_verified.json", [row])
    (series,) = issues.load_contextbench(tmp_path)
    assert series.repo == "acme/shop"
    assert [span.file for span in series.issues[0].gold_context] == ["src/a.go", "b.go"]


def read_by(name, text="", exit_code=0, **input):
    step = SimpleNamespace(tool=Tool(name, input, exit_code), text=text)
    return sorted(n for _, n in context_metrics.lines_read([step], Path("/repo"), {"src/a.py": 12}))


@pytest.mark.parametrize(
    "command, lines",
    [
        ("cat src/a.py 2>/dev/null", range(1, 13)),
        ("cd src && sed -n '3,4p;11,99p' ./a.py", [3, 4, 11, 12]),
        ("nl -ba /repo/src/a.py | sed -n '11,$p'", [11, 12]),
        ("head -n 5 src/a.py | tail -2", [4, 5]),
        ("ls\nhead src/a.py", range(1, 11)),
        ("tail -n +12 src/a.py", [12]),
        ("cat src/a.py | wc -l", []),
        ("cat > src/a.py", []),
        ("sed -i '3d' src/a.py", []),
        ("cat /elsewhere/src/a.py 'unclosed", []),
    ],
)
def test_the_lines_that_a_command_shows(command, lines):
    assert read_by("Bash", command=command) == list(lines)


def test_the_lines_that_each_clients_read_tool_shows():
    assert read_by("Read", "11\tx\n12\ty\n13\t", file_path="/repo/src/a.py") == [11, 12]
    assert read_by("read", "<content>\n2: x\n3: y\n</content>", filePath="src/a.py") == [2, 3]
    assert read_by("Read", "1\tx", file_path="/repo/made_by_the_agent.py") == []
    assert read_by("Bash", exit_code=1, command="cat src/a.py") == []


def test_context_is_scored_by_file_and_by_line():
    gold = [Span("a", 1, 3), Span("a", 3, 4)]
    assert context_metrics.context_scores({("a", 4), ("b", 1)}, gold) == pytest.approx(
        {"line precision": 0.5, "line recall": 0.25, "line F1": 1 / 3}
        | {"file precision": 0.5, "file recall": 1, "file F1": 2 / 3}
    )
