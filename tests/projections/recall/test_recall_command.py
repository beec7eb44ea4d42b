from tests.support import day, step

SHOP = ("--project", "shop")


def test_json_has_the_documented_fields(memory, cli):
    (id,) = memory.record([step("We pin httpx", ref="r1", at=day(0))])
    (hit,) = cli.json("recall", "why", "pin", "httpx", *SHOP, "-k", 1)["hits"]
    assert isinstance(hit["score"], float)
    wanted = {"id": id, "kind": "step", "text": "We pin httpx", "session": "s1", "ref": "r1"}
    assert hit.items() >= (wanted | {"at": "2026-03-02T09:00:00Z"}).items()
    assert cli.json("recall", "httpx", *SHOP, "--as-of", day(-1).isoformat())["hits"] == []


def test_explain_shows_the_plan_and_the_reasons(memory, cli):
    memory.record([step("We pin httpx \x1b]0;title\x07")])
    out = cli("recall", "httpx", "--explain", *SHOP).out
    assert "plan: identifier" in out
    assert "words +" in out
    assert "\x1b" not in out


def test_silence_is_no_failure_and_points_to_other_projects(memory, cli):
    memory.record([step("Never pass --no-verify")])
    outcome = cli("recall", "--no-verify")
    assert (outcome.status, outcome.out) == (0, "")
    assert "--all-projects" in outcome.err
    assert "Never pass" in cli("recall", "--no-verify", "--all-projects").out


def test_facets_need_no_query_but_recall_does(memory, cli):
    memory.record([step("hello", agent="codex")])
    assert cli.json("recall", "--facets", *SHOP)["agents"] == {"codex": 1}
    assert "codex" in cli("recall", "--facets", *SHOP).out
    assert cli("recall").status == 2


def test_a_pasted_text_is_read_from_standard_input(memory, program):
    memory.record([step("KeyError: 'tenant_id' came from the stale cache")])
    trace = b"Traceback (most recent call last):\n  File \"a.py\", line 3\nKeyError: 'tenant_id'\n"
    assert b"stale cache" in program("recall", "-", *SHOP, input=trace).stdout
