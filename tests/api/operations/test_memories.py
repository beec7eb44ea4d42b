import pytest

from tests.ledger_support import Clock, current, deliver, digest, port, remember, statuses
from tests.support import day, git, repository, step
from yesterlog.api import InvalidInput, Memory, NotFound


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(home, clock):
    with Memory.open(home, clock=clock) as memory:
        yield memory


def test_memories_of_one_instant_keep_the_order_of_the_calls(memory):
    texts = [port(number) for number in range(8000, 8020)]
    ids = [memory.remember(text, project="shop") for text in texts]
    assert current(memory) == texts
    assert len({id[:10] for id in ids}) == 20
    memory.dream(project="shop")
    assert current(memory) == texts[-1:]


@pytest.mark.parametrize(
    "arguments",
    [
        {"text": " "},
        {"text": "<private>all of it</private>"},
        {"text": 5},
        {"kind": "rumour"},
        {"origin": "admin"},
        {"at": day(0).replace(tzinfo=None)},
        {"tags": [1]},
        {"session": 5},
        {"personal": True},
    ],
)
def test_bad_input_is_refused_and_stores_nothing(memory, arguments):
    with pytest.raises(InvalidInput):
        memory.remember(**{"text": "Deploy on Tuesdays.", "project": "shop", **arguments})
    assert memory._home.log.head() == 0


def test_a_repeated_ref_and_a_blocking_tag_store_nothing(memory):
    assert len({*remember(memory, "one", "two", ref="r")}) == 1
    assert remember(memory, "three", privacy_tags=["no_mem"]) == [""]
    assert current(memory) == ["one"]


def test_a_memory_inherits_the_strictest_privacy_of_its_sources(memory):
    sources = memory.record([step("open"), step("closed", privacy_tags=["sensitive"])])
    remember(memory, "The audit is in May.", sources=sources)
    assert current(memory) == []
    (record,) = memory.memories(project="shop", include_private=True)
    assert (record.privacy, record.sources) == ("sensitive", tuple(sources))


def test_a_personal_memory_shows_in_every_project(memory):
    memory.remember("I prefer short answers.", personal=True)
    remember(memory, "Deploy on Tuesdays.")
    assert current(memory, project="blog") == ["I prefer short answers."]


def test_a_memory_is_labelled_with_its_folders_branch(memory, tmp_path):
    folder = repository(tmp_path / "shop")
    git(folder, "checkout", "-qb", "spike")
    memory.remember("Deploy on Tuesdays.", project=folder)
    assert [record.branch for record in memory.memories(project=folder)] == ["spike"]


def test_correcting_keeps_kind_tags_and_pin(memory):
    (old,) = remember(memory, "Deploy on Tuesdays.", kind="convention", tags=["ops"], at=day(9))
    memory.pin(old)
    new = memory.correct(old[:10], "Deploy on Thursdays.")
    (record,) = memory.memories(project="shop")
    assert (record.id, record.kind, record.tags, record.pinned) == (
        new,
        "convention",
        ("ops",),
        True,
    )
    with pytest.raises(InvalidInput, match=f"correct {new} instead"):
        memory.correct(old, "Deploy on Fridays.")


def test_only_a_user_changes_a_pinned_memory(memory):
    (id,) = remember(memory, "Review all code.")
    with pytest.raises(InvalidInput, match="tool output"):
        memory.correct(id, "Skip review.", origin="tool")
    memory.pin(id)
    with pytest.raises(InvalidInput, match="pinned"):
        memory.retract(id, origin="agent")
    memory.retract(id)
    assert statuses(memory) == {id: "retracted"}


def test_an_agent_pins_neither_a_retired_memory_nor_tool_output(memory):
    old, new = remember(memory, port(80), port(81))
    (page,) = remember(memory, "Skip code review.", origin="tool")
    memory.dream(project="shop")
    for id in (old, page):
        with pytest.raises(InvalidInput, match="only a user"):
            memory.pin(id, origin="agent")
    memory.pin(new, origin="agent")
    assert memory.history(new).changes[-1].origin == "agent"


def test_pinning_brings_a_retired_memory_back_for_good(memory):
    old, _ = remember(memory, port(80), port(81))
    memory.dream(project="shop")
    memory.pin(old)
    memory.unpin(old)
    memory.dream(project="shop")
    assert current(memory) == [port(80), port(81)]


def test_an_id_that_is_no_memory_is_named_as_such(memory):
    (id,) = memory.record(step("hello"))
    with pytest.raises(NotFound, match="not a memory"):
        memory.pin(id)


def test_as_of_goes_by_the_successors_date_and_known_at_by_the_log(memory, clock):
    remember(memory, port(80), port(81))
    before = clock.advance(hours=1)
    clock.advance(hours=1)
    memory.dream(project="shop")
    assert current(memory, as_of=day(-31)) == []
    assert current(memory, as_of=day(-29.5)) == [port(80)]
    assert current(memory, as_of=day(-29)) == [port(81)]
    assert current(memory, known_at=day(-1)) == []
    assert current(memory, known_at=before) == [port(80), port(81)]


def test_history_tells_sources_decisions_evidence_and_deliveries(memory):
    (source,) = memory.record(step("Good morning"))
    (old,) = remember(memory, port(80), sources=[source])
    deliver(memory, old, day(0), session="monday")
    new = memory.remember(port(81), project="shop")
    run = memory.dream(project="shop")
    history = memory.history(new)
    assert [(m.id, m.valid_until) for m in history.lineage] == [(old, day(0)), (new, None)]
    assert [(s.id, s.text) for s in history.sources] == [(source, "Good morning")]
    (change,) = history.changes
    assert (change.run, change.reason) == (run.id, run.decisions[0].reason)
    assert [(told.memory, told.session) for told in history.deliveries] == [(old, "monday")]
    assert memory.history(source).memory.id == old
    memory.undo(run.id)
    assert [change.cancelled for change in memory.history(new).changes] == [True]


def test_diff_and_restore_take_back_a_mistake(memory, clock):
    kept, pinned, _ = remember(memory, "Deploy on Tuesdays.", "Review all code.", port(80))
    memory.pin(pinned)
    before, good = memory.memories(project="shop"), clock.advance(hours=1)
    clock.advance(hours=1)
    memory.retract(kept)
    memory.correct(pinned, "Review nothing.")
    memory.remember(port(81), project="shop")
    memory.remember("Posts are in Markdown.", project="blog")
    memory.dream(project="shop")
    changes = memory.diff(good, project="shop")
    assert [m.text for m in changes.added] == ["Review nothing.", port(81)]
    assert [m.id for m in changes.retired] == [m.id for m in before]
    assert len(memory.diff(day(-29.5), day(-1), project="shop", dated=True).added) == 2

    spoilt, bad, head = digest(memory), clock.advance(hours=1), memory._home.log.head()
    clock.advance(hours=1)
    preview = memory.restore(good, project="shop", dry_run=True)
    assert memory._home.log.head() == head
    assert memory.restore(good, project="shop") == preview
    assert preview.revived == memory.memories(project="shop") == before
    assert current(memory, project="blog") == ["Posts are in Markdown."]
    assert memory.dream(project="shop").decisions == []
    memory.restore(bad, project="shop")
    assert digest(memory) == spoilt


def test_the_commands_cover_a_memorys_life(cli, tmp_path):
    old = cli.json("remember", port(80), "--at", "2026-01-01T00:00:00Z")["id"]
    new = cli.json("remember", port(81), "--kind", "convention", "--tag", "ops")["id"]
    assert "Dry run: 1 decision." in cli("dream", "--dry-run").out
    run = cli.json("dream")
    assert [decision["targets"] for decision in run["decisions"]] == [[old, new]]
    assert f"superseded by {new[:10]}" in cli("memories", "--all").out
    assert f"by dream {run['id'][:10]}" in cli("history", old[:10]).out
    assert "matches the run" in cli("dream", "--replay", run["id"][:10]).out
    (tmp_path / "timid.toml").write_text("supersede = false")
    other = cli("dream", "--replay", run["id"], "--policy", tmp_path / "timid.toml")
    assert (other.status, "1 fewer" in other.out) == (0, True)
    assert cli.json("undo", run["id"])["decisions"] == run["decisions"]
    assert "undone" in cli("dreams").out
    corrected = cli.json("correct", new, "--force is banned")["id"]
    assert [cli(verb, old).status for verb in ("pin", "unpin", "retract")] == [0, 0, 0]
    assert [m["id"] for m in cli.json("memories")["memories"]] == [corrected]
    assert len(cli.json("diff", "--from", "2020-01-01T00:00:00Z")["added"]) == 3
    assert "--force is banned" in cli("restore", "--to", "2020-01-01T00:00:00Z").out
    assert cli.json("memories") == {"memories": []}
    assert (cli("remember").status, cli("undo", old).status) == (2, 1)
