import apsw
import msgspec
import pytest

from tests.support import START
from yesterlog.events.bodies.sessions import Checkpoint, Step, Tool
from yesterlog.events.model import Envelope, Event
from yesterlog.projections.graph.projection import HUB, Entity, Graph, linked, mentions


def events(*bodies, project="shop", origin="agent", first=1):
    shared = {"version": 1, "replica": "r", "at": START, "recorded_at": START}
    return [
        Event(
            Envelope(id=f"e{number}", type=body.TYPE, project=project, origin=origin, **shared),
            msgspec.json.encode(body),
            position,
        )
        for number, body in enumerate(bodies)
        for position in [first + number]
    ]


def graph(*batches):
    db = apsw.Connection(":memory:")
    Graph().create(db)
    for batch in batches:
        Graph().apply(db, batch)
    return db


def said(text):
    return Step("assistant", text)


def called(name, output="", failed=False, **fields):
    return Step("tool", output, tool=Tool(name, fields, failed=failed))


def ask(db, query, limit=10):
    return list(linked(db, {"shop"}, mentions(query), limit))


FILE_HISTORY = (
    called("Edit", file_path="/home/a/shop/billing/tax.py"),
    called("Read", file_path="/home/a/shop/billing/tax.py"),
    said("The rounding is in `billing/tax.py:40`."),
    called("Edit", file_path="/home/a/shop/shipping/tax.py"),
)


@pytest.mark.parametrize(
    "path",
    [
        "billing/tax.py",
        "./billing/tax.py",
        "shop/billing/tax.py",
        "/home/a/shop/billing/tax.py",
        "/srv/clone/billing/tax.py",
        r"C:\work\billing\tax.py",
    ],
)
def test_a_file_is_found_by_any_ending_with_edits_before_reads_before_mentions(path):
    assert ask(graph(events(*FILE_HISTORY)), f"what touched {path}?") == [1, 2, 3]


def test_a_bare_name_finds_each_such_file_and_another_folder_finds_none():
    db = graph(events(*FILE_HISTORY))
    assert ask(db, "tax.py") == [4, 1, 2, 3]
    assert ask(db, "payroll/tax.py") == []


@pytest.mark.parametrize(
    "edit",
    [
        called("Bash", command="cd shop && sed -i 's/a/b/' billing/tax.py"),
        called("Bash", command="cat > billing/tax.py <<'EOF'\nrate = 1\nEOF"),
        called("shell", command=["bash", "-lc", "rm billing/tax.py"]),
        called("apply_patch", input="*** Begin Patch\n*** Update File: billing/tax.py\n"),
        called("editor", command="str_replace", path="billing/tax.py"),
        Step("tool", "", tool=Tool("Write", files=("billing/tax.py",))),
    ],
)
def test_edits_of_any_tool_outweigh_later_reads_and_failed_edits(edit):
    failed = called("Edit", failed=True, file_path="billing/tax.py")
    db = graph(events(edit, called("Bash", command="cat billing/tax.py"), failed))
    assert ask(db, "billing/tax.py") == [1, 3, 2]


def test_an_error_is_found_where_it_happened_and_not_in_a_file_that_was_read():
    error = "OSError: cannot lock /tmp/a1/db after 3.5s"
    db = graph(
        events(
            called("Bash", f"Traceback\n{error}", command="pytest"),
            called("Read", error, file_path="notes.txt"),
            called("Bash", "OSError: disk is full", command="pytest"),
        )
    )
    again = "OSError: cannot lock /var/b/db after 9s"
    assert ask(db, f"where have we seen this error?\n{again}") == [1]
    assert ask(db, f"have we seen {again} before?") == [1]
    assert ask(db, f"have we seen `{again}` before?") == [1]


def test_raw_output_is_not_mined():
    assert (
        ask(graph(events(called("Bash", "billing/tax.py Dana", command="ls"))), "tax.py Dana") == []
    )


def test_commands_and_symbols_are_linked():
    db = graph(
        events(
            called("Bash", command="CI=1 uv run alembic upgrade head | tail"),
            called("Edit", file_path="a.py", new_string="def round_half_even(x):"),
            Checkpoint("Rounding", "Tax.round_half_even() is done"),
        )
    )
    assert ask(db, "when did we run `alembic upgrade`") == [1]
    assert ask(db, "who wrote round_half_even") == [2, 3]


def test_plain_words_name_nothing():
    assert mentions("What did we decide, e.g. about 3.11 and/or https://example.com/a.py?") == []
    assert mentions("请修改billing/tax.py。") == [Entity("file", "billing/tax.py")]


def test_rare_entities_weigh_more():
    db = graph(events(said("Django and Celery"), said("Celery"), *[said("Django")] * HUB))
    assert ask(db, "Django Celery", limit=3) == [1, 2, HUB + 2]


def test_other_projects_and_our_own_words_are_not_linked():
    db = graph(
        events(said("tax.py")),
        events(said("tax.py"), project="blog", first=2),
        events(said("tax.py"), origin="yesterlog", first=3),
    )
    assert ask(db, "tax.py") == [1]


def test_the_digest_does_not_depend_on_batches_or_positions():
    whole = Graph().digest(graph(events(*FILE_HISTORY)))
    assert Graph().digest(graph(*([event] for event in events(*FILE_HISTORY, first=50)))) == whole
    assert Graph().digest(graph(events(*FILE_HISTORY[:3]))) != whole


def test_erasing_an_event_is_like_never_having_seen_it():
    first, *others = events(*FILE_HISTORY)
    db = graph([first, *others])
    for _ in range(2):
        Graph().erase(db, [msgspec.structs.replace(first, body=None)])
        assert Graph().digest(db) == Graph().digest(graph(others))
    assert b"billing" not in db.serialize("main")


@pytest.mark.parametrize("tool_input", [None, 7, [], ["a", 1], "", {"path": 3, "command": {}}])
def test_a_tool_input_of_any_shape_is_taken(tool_input):
    db = graph(events(Step("tool", "KeyError: 'rate'", tool=Tool("run", tool_input))))
    assert ask(db, "KeyError: 'rate'") == [1]
