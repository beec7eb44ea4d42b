import json
import subprocess
from contextlib import closing

import apsw
import pytest

from tests.support import ROOT, day, step
from yesterlog.api.cli.catalog import COMMANDS

HOSTILE = "zebra \x1b]0;title\x07 \x1b[2J \x9b31m \r\u202e end"


def digests(cli):
    return {name: p["digest"] for name, p in cli.json("status")["projections"].items()}


def test_log_json_is_never_cut_short(memory, cli):
    memory.record([step(f"note {n}", ref=str(n)) for n in range(700)])
    memory.record([step("elsewhere", project="blog")])
    lines = cli.lines("log")
    assert [line["position"] for line in lines] == list(range(1, 702))
    assert lines[0]["body"] | {"role": "user", "text": "note 0", "ref": "0"} == lines[0]["body"]
    assert [line["body"]["text"] for line in cli.lines("log", "--project", "blog")] == ["elsewhere"]
    assert len(cli("log").out.splitlines()) == 50


def test_an_export_imports_to_the_same_digests(memory, cli, tmp_path, monkeypatch):
    memory.record([step("We pin httpx because of the proxy."), step("x", privacy_tags=["secret"])])
    memory.remember("Standup is at 9:30.", project="shop", at=day(0))
    memory.remember("Standup is at 10:00.", project="shop", at=day(1))
    memory.dream(project="shop")
    before, events = digests(cli), cli.lines("log")
    assert cli("export", "-o", tmp_path / "all.jsonl").status == 0
    monkeypatch.setenv("YESTERLOG_HOME", str(tmp_path / "empty"))
    assert cli.json("import", tmp_path / "all.jsonl")["appended"] == len(events)
    assert (digests(cli), cli.lines("log")) == (before, events)


def test_verify_fails_on_a_changed_projection_until_it_is_replayed(memory, cli, home):
    memory.record([step("one"), step("two")])
    assert cli.json("verify")["ok"]
    (path,) = (home / "projections").glob("episodic.*.db")
    with closing(apsw.Connection(str(path))) as db:
        db.execute("DELETE FROM entries WHERE position = 1")
    outcome = cli("verify")
    assert outcome.status == 1 and "replay episodic" in outcome.err
    assert list(cli.json("replay", "episodic")["projections"]) == ["episodic"]
    assert cli("verify").status == 0


def test_verify_fails_on_an_edited_log(memory, cli, home):
    memory.record([step("one"), step("pay 100")])
    memory.close()
    (home / "log.db").write_bytes((home / "log.db").read_bytes().replace(b"pay 100", b"pay 900"))
    outcome = cli("verify")
    assert outcome.status == 1 and "position 2" in outcome.err


def test_show_gives_a_step_in_full_or_among_its_neighbours(memory, cli):
    long = "start " + "word " * 500 + "finish"
    ids = memory.record([step(long if n == 2 else f"n{n}", at=day(n)) for n in (4, 3, 2, 1, 0)])
    memory.record([step("hidden", at=day(2.5), privacy_tags=["private"])])
    assert long in cli("show", ids[2][:8]).out
    around = cli.json("show", ids[2], "--around", 1)["timeline"]
    assert [entry["text"] for entry in around] == ["n1", long, "n3"]
    assert len(cli.json("show", "s1")["timeline"]) == 5
    assert cli("show", "nothing").status == 1


def test_sessions_are_listed_by_last_activity(memory, cli):
    memory.record([step("fix the cart", at=day(0)), step("add search", session="s2", at=day(1))])
    sessions = cli.json("sessions", "--project", "shop")["sessions"]
    assert [(s["id"], s["title"]) for s in sessions] == [
        ("s2", "add search"),
        ("s1", "fix the cart"),
    ]
    assert memory.end_session("s1") and not memory.end_session("s1")
    assert [s.id for s in memory.sessions(project="shop") if s.ended] == ["s1"]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_recorded_text_sends_no_control_codes(memory, cli, flags):
    (id,) = memory.record([step(HOSTILE, session=HOSTILE, author=HOSTILE, agent=HOSTILE)])
    memory.record([step("x", project=HOSTILE)])
    memory.remember(HOSTILE, project="shop")
    scoped = [["recall", "zebra", "--explain"], ["sessions"], ["memories"]]
    for command in [
        ["log"],
        ["status"],
        ["show", id],
        *([*c, "--project", "shop"] for c in scoped),
    ]:
        outcome = cli(*command, *flags)
        assert "zebra" in outcome.out
        assert not set(outcome.out + outcome.err) & set("\x1b\x07\x9b\r\u202e"), command


def test_json_keeps_the_text_exact(memory, cli):
    memory.record([step(HOSTILE)])
    assert cli.lines("log")[0]["body"]["text"] == HOSTILE


@pytest.mark.parametrize(
    "arguments", [[], ["nonsense"], ["log", "--nonsense"], ["recall", "x", "--as-of", "soon"]]
)
def test_wrong_usage_exits_with_2(cli, arguments):
    assert cli(*arguments).status == 2


@pytest.mark.parametrize(
    ("content", "named"), [("redakt = false", "redakt"), ("redact = 3", "redact"), ("=", "line 1")]
)
def test_a_bad_settings_file_is_named(cli, home, content, named):
    home.mkdir()
    (home / "settings.toml").write_text(content)
    outcome = cli("status")
    assert outcome.status == 1 and "settings.toml" in outcome.err and named in outcome.err


def test_bash_completes_commands(cli):
    script = cli("completion", "bash").out
    function = script.split()[-2]
    probe = f'COMP_WORDS=(yesterlog re); COMP_CWORD=1; {function}; echo "${{COMPREPLY[@]}}"'
    words = subprocess.run(["bash"], input=f"{script}\n{probe}", capture_output=True, text=True)
    assert set(words.stdout.split()) == {name for name in COMMANDS if name.startswith("re")}


def test_the_readmes_example_is_the_demos(program):
    example = (ROOT / "README.md").read_text().split("```text\n")[1].split("```")[0]
    command, _, *answer = example.splitlines()  # less the line with the local time
    assert {command, *answer} <= set(program("demo").stdout.decode().splitlines())


def test_the_demo_answers_from_a_scratch_home(program, home):
    outcome = program("demo", "--json")
    imported, why, recalled, habits, backtest = map(json.loads, outcome.stdout.splitlines())
    assert imported["appended"] > 10
    assert "rounded once" in why["answers"][0]["reason"]
    assert "office proxy" in recalled["hits"][0]["text"]
    assert "datetime.now(UTC)" in habits["errors"][0]["fix"]["text"]
    assert [d["session"] for d in backtest["deliveries"] if d["occasion"] == "failure"] == [
        "refunds"
    ]
    assert not home.exists()


def test_verify_refuses_a_head_that_is_no_hash_rather_than_pass_or_cry_wolf(memory, cli):
    memory.remember("Prices are in cents.", project="shop")
    head = cli.json("verify")["head"]
    assert cli("verify", "--head", head.upper()).status == 0
    for mistyped in ("", head[:10]):
        outcome = cli("verify", "--head", mistyped)
        assert outcome.status == 1 and "not a head hash" in outcome.err


def test_an_import_ends_with_what_it_found_and_the_next_command(cli):
    history = ROOT / "api/cli/commands/demo.jsonl"
    out = cli("import", history, "--project", "shop").out
    assert "2 sessions: Add an entry to the changelog" in out
    assert "[DTZ005] (a fix is known)" in out
    assert out.splitlines()[-1].startswith("Next: `yesterlog learn --project shop`")
    assert "Next" not in cli("import", history, "--project", "shop").out
