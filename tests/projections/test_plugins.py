import shutil

import pytest

from tests.support import day, step
from yesterlog.projections.examples import flaky

SPEC = "yesterlog.projections.examples.flaky:FlakyCommands"


def run(command, exit_code, at):
    tool = {"name": "Bash", "input": {"command": command}, "exit_code": exit_code}
    return step("output", role="tool", tool=tool, at=at)


@pytest.mark.parametrize("named_by", ["module", "file", "entry point"])
def test_a_projection_of_ones_own_gets_all_history(memory, home, cli, monkeypatch, named_by):
    failure, *_ = memory.record(
        [
            run("pytest", 1, day(0)),
            run("pytest", 0, day(1)),
            run("make", 1, day(0)),
            run("make", 0, day(8)),
        ]
    )
    if named_by == "entry point":
        package = home.parent / "site" / "flaky-1.0.dist-info"
        package.mkdir(parents=True)
        (package / "METADATA").write_text("Name: flaky\nVersion: 1.0\n")
        (package / "entry_points.txt").write_text(f"[yesterlog.projections]\nflaky = {SPEC}\n")
        monkeypatch.syspath_prepend(package.parent)
    else:
        shutil.copy(flaky.__file__, home / "mine.py")
        spec = SPEC if named_by == "module" else "mine.py:FlakyCommands"
        (home / "settings.toml").write_text(f'projections = ["{spec}"]')
    assert cli.json("replay", "flaky")["projections"]["flaky"]["position"] == 4
    row = {"project": "shop", "week": "2026-W10", "command": "pytest", "runs": 2, "failures": 1}
    assert cli.json("query", "flaky", "SELECT * FROM flaky")["rows"] == [row]
    assert cli("query", "flaky", "DELETE FROM runs").status == 1
    cli("forget", failure)
    assert cli.json("query", "flaky", "SELECT * FROM flaky")["rows"] == []
    assert cli("verify").status == 0


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("nowhere:Thing", "nowhere"),
        ("collections:Counter", "lacks name"),
        ("plain", "module:Class"),
    ],
)
def test_a_projection_that_does_not_load_is_named(home, cli, spec, cause):
    home.mkdir()
    (home / "settings.toml").write_text(f'projections = ["{spec}"]')
    outcome = cli("status")
    assert outcome.status == 1 and cause in outcome.err


def test_compare_shows_what_a_model_would_change_and_changes_nothing(memory, home, cli, tmp_path):
    memory.record([step("The car would not start."), step("Invoices are rounded.", session="s2")])
    before = cli.json("status")
    queries = tmp_path / "queries.txt"
    queries.write_text("automobile engine trouble\r\n\r\n", encoding="utf-8-sig")
    report = cli.json(
        *("replay", "--compare", "--project", "shop", "--queries", queries),
        *("--embedder", "Xenova/all-MiniLM-L6-v2"),
    )
    (result,) = report["queries"]
    assert (result["query"], result["live"]) == ("automobile engine trouble", [])
    assert result["variant"][0]["text"] == "The car would not start."
    assert cli.json("status") == before
    assert not list((home / "projections").glob("variant*"))


def test_compare_asks_what_agents_asked(memory, cli):
    assert cli("replay", "--compare").status == 1
    memory.remember("The billing service retries failed charges twice.", project="shop")
    prompt = "how often does the billing service retry failed charges"
    assert memory.record_delivery(memory.context_for_prompt(prompt, project="shop", session="s9"))
    (result,) = cli.json("replay", "--compare")["queries"]
    assert (result["query"], result["changed"]) == (prompt, False)
