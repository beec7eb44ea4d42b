"""What a newcomer meets: help, mistyped commands, the order of arguments, ids and times."""

import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.events.sources.support import texts, write
from tests.support import day, step
from yesterlog.api.cli.catalog import COMMANDS, GUESSES
from yesterlog.api.cli.options import timestamp

SESSION = "364ee377-c120-4a30-80b4-b1d9b4946d89"


@pytest.fixture
def in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def test_help_lists_each_command_on_a_line_with_the_first_steps_first(cli):
    lines = cli("--help").out.splitlines()
    listed = [line.split()[0] for line in lines if line.startswith("  ")]
    assert listed[:4] == ["demo", "import", "recall", "setup"]
    assert sorted(listed) == sorted(COMMANDS)
    assert max(map(len, lines)) <= 80


def test_help_loads_no_command():
    probe = "import sys; from yesterlog.api.cli.main import main; main(['-h']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True, timeout=60).split()
    assert not {"apsw", "msgspec", "yesterlog.api.cli.commands.imports"} & set(loaded)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_with_a_command_is_that_commands_help(cli, name):
    outcome = cli("help", name)
    assert outcome.status == 0 and outcome.out.startswith(f"usage: yesterlog {name} ")
    assert "--json" in outcome.out


@pytest.mark.parametrize(
    ("typed", "meant"), [("recal", "recall"), ("search", "recall"), ("uninstall", "setup --remove")]
)
def test_an_unknown_command_gets_one_line_with_a_guess(cli, typed, meant):
    outcome = cli(typed, "x")
    (line,) = outcome.err.splitlines()
    assert outcome.status == 2 and f"`yesterlog {meant}`" in line


def test_guesses_lead_to_commands():
    assert not GUESSES.keys() & COMMANDS.keys()
    assert {guess.split()[0] for guess in GUESSES.values()} <= {*COMMANDS, "--version"}


def test_json_may_come_before_the_command(cli):
    assert cli("--json", "memories").out == '{"memories":[]}\n'


def test_flags_are_not_abbreviated(memory, cli):
    memory.record([step("the key is swordfish")])
    assert cli("forget", "--match", "swordfish", "--all", "--yes").status == 2
    assert texts(memory) == ["the key is swordfish"]


def test_options_may_stand_inside_a_list(memory, cli, tmp_path):
    one, two = (write(tmp_path / f"{name}.jsonl", [step(name)]) for name in ("one", "two"))
    assert cli.json("import", one, "--project", "blog", two)["appended"] == 2
    id = cli.json("remember", "Prices", "--project", "shop", "are", "in", "cents")["id"]
    assert memory.show(id).text == "Prices are in cents"


def test_a_mistyped_flag_does_not_become_part_of_the_text(memory, cli):
    outcome = cli("remember", "Prices are in cents", "--privat")
    assert outcome.status == 2 and "--privat" in outcome.err and "quotes" in outcome.err
    assert list(memory.events()) == []


def test_a_session_may_be_named_by_the_start_of_its_id(memory, cli):
    memory.record([step("fix the cart", session=SESSION), step("the cart", session="run-10")])
    assert cli.json("audit", "364ee3")["session"] == SESSION
    assert [entry["text"] for entry in cli.json("show", "364ee377-")["timeline"]] == [
        "fix the cart"
    ]
    assert [line["session"] for line in cli.lines("log", "--session", "364ee3")] == [SESSION]
    hits = cli.json("recall", "cart", "--session", "364ee3", "--project", "shop")["hits"]
    assert [hit["session"] for hit in hits] == [SESSION]
    assert cli.json("summarize", "364ee3", "--project", "shop")["session"] == SESSION
    assert cli.lines("log", "--session", "run-1") == []
    assert cli("forget", "--session", "364ee3", "--project", "shop", "--yes").status == 1
    memory.record([step("another", session="364ee3ff" + SESSION[8:])])
    outcome = cli("audit", "364ee3")
    assert outcome.status == 1 and "several sessions" in outcome.err


def test_audit_defaults_to_the_latest_session_and_lists_an_item_once(memory, cli):
    memory.record([step("fix the cart", at=day(0)), step("Done.", role="assistant", at=day(0))])
    memory.record([step("look", session="helper", parent_session="s2", at=day(2))])
    memory.record([step("add search", session="s2", at=day(1))])
    context = memory.resume(project="shop", session="s2")
    (summary,) = {item.id for item in context.items}
    assert len(context.items) > 1
    memory.record_delivery(context)
    assert cli.json("audit", "--project", "shop")["session"] == "s2"
    assert cli("audit", "--project", "shop").out.count(f"  {summary[:10]} ") == 1
    assert cli("audit", "--project", "blog").status == 1


@pytest.mark.parametrize(
    ("text", "hours"), [("now", 0), ("90m", 1.5), ("2h", 2), ("3 Days ago", 72), ("1w", 168)]
)
def test_a_time_may_be_an_age(text, hours):
    expected = datetime.now(UTC) - timedelta(hours=hours)
    assert abs(timestamp(text) - expected) < timedelta(minutes=1)


def test_days_start_at_midnight_here(in_tokyo):
    today = timestamp("today")
    assert f"{today:%H:%M}" == "15:00" and timedelta() <= datetime.now(UTC) - today < timedelta(1)
    assert today - timestamp("yesterday") == timedelta(days=1)


def test_a_time_without_a_zone_is_pointed_out_where_it_differs_from_the_clock(cli, in_tokyo):
    assert "2026-03-02 18:30 here" in cli("memories", "--as-of", "2026-03-02 09:30").err
    for clear in ("2026-03-02T09:30+09:00", "2026-03-02T09:30:00Z", "2026-03-02"):
        assert "zone" not in cli("memories", "--as-of", clear).err


def test_diff_defaults_to_the_last_day(memory, cli):
    id = memory.remember("Prices are in cents.", project="shop")
    assert [m["id"] for m in cli.json("diff", "--project", "shop")["added"]] == [id]


def test_dreams_is_limited_as_the_other_lists_are(memory, cli):
    for text in ("Prices are in cents.", "Deploy from main."):
        memory.remember(text, project="shop")
        memory.dream(project="shop")
    assert len(cli.json("dreams", "--project", "shop", "-n", 1)["runs"]) == 1


def test_commands_that_take_an_id_accept_a_project(memory, cli):
    (id,) = memory.record([step("one")])
    assert cli.json("show", id, "--project", "shop")["entry"]["id"] == id


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["recall"], "say what to recall"),
        (["recall", "x", "-k", "0"], "above 0"),
        (["team"], "init,join"),
        (["team", "status", "--proj", "x"], "--proj"),
        (["forget", "--match", "two", "words"], "quotes"),
        (["prune", "--days", "-1"], "0 or more"),
        (["prune", "--megabytes", "nan"], "0 or more"),
    ],
)
def test_wrong_usage_gives_the_cause_first_and_then_where_to_look(cli, arguments, cause):
    outcome = cli(*arguments)
    first, second = outcome.err.splitlines()
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in first and "--help" in second
