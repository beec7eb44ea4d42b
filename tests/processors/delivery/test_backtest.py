from tests.processors.learning.lessons.support import RULE, answer, lesson, said, teach
from tests.processors.learning.sessions import fixing
from tests.support import day, step

SHOP = {"project": "shop"}


def told(memory, occasion="start"):
    deliveries = memory.backtest(**SHOP).deliveries
    return {
        d.session: [item.text for item in d.items] for d in deliveries if d.occasion == occasion
    }


def test_a_lesson_counts_from_when_it_would_have_taken_effect(memory):
    words = ["down step?", "hello", "a down step!", "hello", "down step again"]
    ids = [said(memory, text, number) for number, text in enumerate(words)]
    answer(memory, lesson(RULE, *((id, "down step") for id in ids[::2])))
    result = memory.backtest(**SHOP)
    assert told(memory) == {"s3": [RULE], "s4": [RULE]}
    assert [(repeat.step, repeat.met) for repeat in result.repeats] == [(ids[4], True)]
    assert all(item.at < each.at for each in result.deliveries for item in each.items)
    assert (result.sessions, result.prompts) == (5, 5)
    assert "written later" in result.notes[0]


def test_a_rule_holds_until_it_is_reversed_and_a_suggestion_never(memory):
    teach(memory, "Use npm.", "npm here", 0, explicit=True)
    teach(memory, RULE, "down step", 1)
    teach(memory, "Use pnpm.", "pnpm now", 2, replaces=["Use npm."])
    said(memory, "hello", 3)
    memory.remember("Noted today.", **SHOP)
    assert told(memory) == {"s1": ["Use npm."], "s2": ["Use npm."], "s3": ["Use pnpm."]}


def test_a_fix_is_known_only_after_its_check_passed(memory):
    for number in range(3):
        steps = enumerate(fixing())
        memory.record([s | {"session": f"s{number}", "at": day(number + n / 99)} for n, s in steps])
    memory.extract()
    result = memory.backtest(**SHOP)
    assert list(told(memory, "failure")) == ["s1", "s2"]
    assert (result.failures, result.recurring_failures, result.recurring_failures_met) == (3, 1, 1)


def test_each_agent_is_told_once(memory):
    memory.remember("Migrations are reversible.", paths=["db/*"], at=day(0), **SHOP)
    memory.remember("Use tabs.", kind="convention", at=day(0), **SHOP)
    read = {"role": "tool", "tool": {"name": "Read", "files": ["db/7.sql"]}}
    ids = memory.record(
        [
            step("sql", at=day(1), **read),
            step("sql", at=day(2), **read),
            step("sql", at=day(3), session="child", parent_session="s1", **read),
        ]
    )
    deliveries = memory.backtest(**SHOP).deliveries
    assert [(d.session, d.occasion, d.step) for d in deliveries] == [
        ("s1", "start", None),
        ("s1", "file", ids[0]),
        ("child", "subagent", None),
        ("child", "file", ids[2]),
    ]


def test_open_work_is_seen_as_it_stood(memory):
    memory.record(
        [
            step("Move the importer to streaming.", at=day(0)),
            step("The CSV path still needs tests.", role="assistant", at=day(0.1)),
            step("Rename the cart.", session="s2", at=day(1)),
            step("Now the tapir export.", at=day(2)),
        ]
    )
    (text,) = told(memory)["s2"]
    assert "still needs tests" in text
    assert "tapir" not in text


def test_the_command_reports_and_appends_nothing(memory, cli):
    assert cli.json("backtest", "--project", "shop")["deliveries"] == []
    memory.remember("Use \x1b[31mtabs.", kind="convention", at=day(0), **SHOP)
    said(memory, "hello", 1)
    before = list(memory.events())
    (delivery,) = cli.json("backtest", "--project", "shop")["deliveries"]
    assert {"session", "occasion", "step", "at", "text", "items"} <= delivery.keys()
    assert delivery["items"][0]["kind"] == "memory"
    out = cli("backtest", "--project", "shop").out
    assert "Use tabs." in out
    assert "yesterlog learn" in out
    assert list(memory.events()) == before
