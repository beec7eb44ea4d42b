import json
import subprocess
import sys
from pathlib import Path

import pytest

from evals import commands, files
from evals.__main__ import main
from evals.benchmarks import BENCHMARKS
from evals.experiments.fetching import SOURCES
from evals.experiments.grid import SUITES
from evals.systems.mempalace import empty_palace
from evals.systems.product import yesterlog
from tests.support import ROOT
from yesterlog.projections.vector.embedder import Embedder

REAL_CACHE = files.CACHE


@pytest.fixture
def run(data, capsys):
    def run(*arguments):
        assert main(["run", *arguments, "--data", str(data), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def headlines(report):
    return {
        name: scores["metrics"][report["headline"]]["mean"]
        for name, scores in report["systems"].items()
    }


def paraphrase_rank(report, system):
    """The reciprocal rank of the greyhound, for the question about a puppy."""
    return report["systems"][system]["by_type"]["open-domain"]["mrr@10"]["mean"]


def test_the_program_lists_its_benchmarks():
    command = [sys.executable, "-m", "evals", "list", "--json"]
    listed = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)
    assert list(listed["benchmarks"]) == list(BENCHMARKS)
    assert "contextbench" in listed["experiments"]
    assert {*SUITES, *SOURCES} <= {*listed["benchmarks"], *listed["experiments"]}


@pytest.mark.parametrize("name", ["longmemeval", "swe-contextbench", "factconsolidation-multihop"])
def test_yesterlog_and_the_baselines_find_plain_answers(name, run):
    assert headlines(run(name)) == dict.fromkeys(
        ["yesterlog-no-vectors", "grep", "fts5", "fts5-every-word"], 1
    )


def test_dreaming_puts_the_newer_fact_first_where_fts5_does_not(run):
    report = run("factconsolidation", "--systems", "yesterlog,fts5")
    assert headlines(report) == {"yesterlog-no-vectors": 1, "fts5": 0}


def test_yesterlog_is_given_the_raw_transcripts(data):
    benchmark = BENCHMARKS["swe-contextbench"]
    (history,) = benchmark.load(data)
    with yesterlog(history, benchmark, vectors=False) as search:
        assert search("module2", history.questions[0].now)[0] == history.turns[1].session


def test_vectors_find_a_paraphrase_and_a_second_run_embeds_no_turn(run, monkeypatch):
    monkeypatch.delenv("YESTERLOG_EMBEDDER")
    first = run("locomo")
    assert [paraphrase_rank(first, name) for name in ("fts5", "vectors", "fusion")] == [0, 1, 1]
    assert first["systems"]["yesterlog"]["by_type"]["single-hop"]["mrr@10"]["mean"] == 1

    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda s, text: embedded.append(text) or embed(s, text))
    assert run("locomo") == first
    assert embedded and not any("glaze firing" in text for text in embedded)


def test_a_long_benchmark_goes_without_vectors_unless_asked(run, monkeypatch):
    monkeypatch.delenv("YESTERLOG_EMBEDDER")
    monkeypatch.setattr(commands, "_MOST_TURNS_TO_EMBED", 3)
    assert "vectors" not in run("locomo")["systems"]
    assert "vectors" in run("locomo", "--systems", "vectors")["systems"]


def test_a_subset_limits_the_questions(run):
    assert run("locomo", "--systems", "fts5", "--subset", "2")["n"] == 2


def test_the_tables_show_n_intervals_types_and_slices(data, capsys):
    main(["run", "swe-contextbench", "--data", str(data), "--systems", "grep,fts5"])
    text = " ".join(capsys.readouterr().out.split())
    assert "| hit@5 | 2 | 1.000 [1.00, 1.00] | 1.000 [1.00, 1.00] |" in text
    assert "| acme/shop | 2 |" in text
    assert "| hit@5 | 1 |" in text.partition("Without own pull request")[2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("other.json", "[]", "found no locomo"),
        ("locomo10.json", "[]", "holds no questions"),
        ("locomo10.json", '[{"qa": []}]', "sample_id"),
    ],
)
def test_unusable_data_is_explained(name, content, cause, capsys):
    Path(name).write_text(content)
    assert main(["run", "locomo", "--data", "."]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments", [["--systems", "oracle"], ["--subset", "0"], ["--systems", "vectors"]]
)
def test_wrong_usage_exits_with_2(arguments, run):
    with pytest.raises(SystemExit, match="2"):
        run("locomo", *arguments)


@pytest.mark.slow
def test_the_real_peer_is_installed_searched_and_timed(run, monkeypatch):
    monkeypatch.delenv("YESTERLOG_EMBEDDER")
    monkeypatch.setattr(files, "CACHE", REAL_CACHE)
    with empty_palace() as palace:
        palace.write("The tax rate is twenty per cent.")
        cat = palace.write("I adopted a cat.")
        assert palace.search("Which pet?", 1) == [cat]
    assert (len(palace.write_seconds), len(palace.search_seconds)) == (2, 1)
    assert paraphrase_rank(run("locomo", "--systems", "mempalace"), "mempalace") == 1
