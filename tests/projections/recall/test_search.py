"""No query is an error, and what is stored is found."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta, timezone

import pytest

from tests.support import day, erasure, step
from yesterlog.api import InvalidInput, Memory
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.model import Draft

STORED = {
    "pre-commit": "Run pre-commit before pushing",
    "src/app.py": "The entry point is src/app.py",
    "don't": "Please don't reformat vendored files",
    "C++": "The codec is written in C++",
    "foo:bar": "The label foo:bar marks canaries",
    "AND": "Filters combine with AND",
    '"': 'A 27" monitor',
    "重试": "支付重试由retry_worker负责",
    "retry_worker": "支付重试由retry_worker负责",
    "=>": "Prefer x => y arrows",
    "to be or not to be": "Hamlet said to be or not to be",
    "get_user": "Call getUser first",
    "postgres": "Billing runs on PostgreSQL",
    "9fceb02": "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "развёртывание": "Развёртывание идёт по пятницам",
    "🚀": "Shipped 🚀",
}
DECOYS = ["Commit the pre release", "app has src and py", "The kernel is written in C", "bar foo"]


def texts(memory, query, **options):
    return [hit.text for hit in memory.recall(query, project="shop", **options).hits]


def test_punctuation_and_other_scripts_find_their_matches(memory):
    memory.record([step(text) for text in [*dict.fromkeys(STORED.values()), *DECOYS]])
    assert {query: texts(memory, query)[0] for query in STORED} == STORED


@pytest.mark.parametrize(
    "query", ["", " ", "*", "NEAR(", "a OR", "^", "\x00", "\ud83d", "x" * 10**6]
)
def test_odd_queries_are_no_error(memory, query):
    assert texts(memory, query) == []
    memory.record([step("plain words")])
    assert texts(memory, query) == []


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"k": "3"},
        {"budget": -1},
        {"by": "file"},
        {"kinds": ["poem"]},
        {"session": 7},
        {"now": day(0).replace(tzinfo=None)},
        {"since": day(2), "until": day(1)},
    ],
)
def test_bad_options_are_refused(memory, options):
    with pytest.raises(InvalidInput):
        memory.recall("anything", **options)


def test_a_tool_step_is_found_by_its_call_and_shows_it(memory):
    call = {"name": "Bash", "input": {"command": "alembic upgrade head"}, "files": ["db/env.py"]}
    memory.record([step("Done.", role="tool", tool=call), step("unrelated")])
    for query in ("alembic", "db/env.py"):
        (text,) = texts(memory, query)
        assert query in text
    assert texts(memory, "done") == ["Done."]


def test_checkpoints_are_found_and_our_own_text_is_not(memory):
    memory.checkpoint("Migration", "halfway through the zebra tables", project="shop", session="s")
    ours = Step("user", "injected zebra context")
    memory._home.recorder.append(
        [Draft(id="a", body=ours, project="shop", origin="yesterlog", at=day(0))]
    )
    assert texts(memory, "zebra") == ["Migration\nhalfway through the zebra tables"]


def test_what_touched_a_file_puts_the_edit_first(memory):
    def tool(name, path):
        return step(
            "ok", role="tool", tool={"name": name, "files": [f"/repo/{path}"]}, ref=name + path
        )

    memory.record([tool("Edit", "billing/tax.py"), tool("Read", "billing/tax.py")])
    memory.record([tool("Edit", "shipping/tax.py"), step("billing tax is hard", session="s2")])
    hits = memory.recall("what touched billing/tax.py", project="shop").hits
    assert [hit.ref for hit in hits[:2]] == ["Editbilling/tax.py", "Readbilling/tax.py"]


def test_a_second_fact_is_reached_through_a_link(memory):
    memory.remember("The exporter is owned by Priyanka.", project="shop")
    memory.remember("Priyanka sits in Lisbon.", project="shop")
    memory.remember("Lunch is at noon.", project="shop")
    assert texts(memory, "where is the owner of the exporter based")[1:] == [
        "Priyanka sits in Lisbon."
    ]


def test_only_a_question_about_relations_builds_the_graph(memory, home, cli, tmp_path):
    edit = step("ok", role="tool", tool={"name": "Edit", "files": ["billing/tax.py"]})
    (tmp_path / "steps.jsonl").write_text(json.dumps(edit))
    assert cli("import", str(tmp_path / "steps.jsonl")).status == 0
    assert texts(memory, "billing/tax.py") and texts(memory, "why is billing/tax.py slow")
    assert texts(memory, "why did we change billing/tax.py")
    assert not list(home.glob("projections/graph*"))
    assert texts(memory, "what touched billing/tax.py")
    assert list(home.glob("projections/graph*"))


def test_a_day_needs_no_other_words_and_is_read_in_the_zone_of_now(memory):
    late_on_monday = day(0) + timedelta(hours=14)
    memory.record([step("Upgraded the load balancer", at=late_on_monday)])
    memory.record([step("Wrote the quarterly report", at=day(2), session="s2")])
    assert texts(memory, "What happened on Monday?", now=day(4)) == ["Upgraded the load balancer"]
    tokyo = day(4).astimezone(timezone(timedelta(hours=9)))
    assert texts(memory, "What happened on Monday?", now=tokyo) == []
    assert texts(memory, "what did we do on Tuesday", now=tokyo) == ["Upgraded the load balancer"]


def test_a_date_in_the_question_beats_recency(memory):
    memory.record([step(f"Deployed build {n}", at=day(n), session=f"s{n}") for n in range(9)])
    assert texts(memory, "which build was deployed on 4 March", now=day(9))[0] == "Deployed build 2"


def random_steps(seed, count):
    chance = random.Random(seed)
    vocabulary = [f"word{letter}{other}" for letter in "abcdef" for other in "ghijk"]
    return [
        step(
            " ".join(chance.choices(vocabulary, k=chance.randint(2, 12))),
            role=chance.choice(["user", "assistant", "tool"]),
            session=f"s{chance.randrange(6)}",
            at=day(chance.randrange(20)),
            ref=str(number),
        )
        for number in range(count)
    ]


def answers(memory):
    return [
        memory.recall(query, project="shop", now=day(30), by=by)
        for query in ("wordag", "wordbh wordck wordfj", "what happened in March")
        for by in ("step", "session")
    ]


def test_answers_do_not_depend_on_batches_rebuilds_or_what_was_erased(memory, tmp_path):
    steps = random_steps(1, 120)
    ids = []
    for start in range(0, len(steps), 13):
        ids += memory.record(steps[start : start + 13])
        answers(memory)
    memory._home.recorder.append([erasure(*ids[::7])])
    live = answers(memory)
    assert all(answer.hits for answer in live)
    memory.replay()
    assert answers(memory) == live
    with Memory.open(tmp_path) as other:
        other.record([entry for number, entry in enumerate(steps) if number % 7])
        assert answers(other) == live


@pytest.mark.parametrize("by", ["step", "session"])
@pytest.mark.parametrize("query", ["wordag", "why wordbh wordck wordfj?", "what happened in March"])
def test_pages_neither_repeat_nor_skip(memory, query, by):
    steps = random_steps(2, 900)
    memory.record([each | {"session": f"s{number % 150}"} for number, each in enumerate(steps)])

    def ids(k):
        return [h.id for h in memory.recall(query, project="shop", now=day(30), by=by, k=k).hits]

    everything = ids(101)
    assert len(set(everything)) == 101
    for k in (3, 21, 41, 61):
        assert ids(k) == everything[:k]


def test_threads_each_see_their_own_writes(memory):
    def write_and_read(number):
        marker = f"marker{'abcdefgh'[number % 8]}{'wxyz'[number // 8]}"
        memory.record([step(marker, session=f"s{number % 3}")])
        return texts(memory, marker)[0] == marker

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write_and_read, range(32)))
