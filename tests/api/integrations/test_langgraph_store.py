import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore

from tests.support import files_containing
from yesterlog.api import InvalidInput, Memory, NotFound
from yesterlog.api.integrations.langgraph import YesterlogStore

FILES = ("files",)
NAMESPACES = [("a",), ("a", "b"), ("ab",), ("a", "b", "c"), ("z", "b"), ("支付", "%_")]
FILTERS = [
    None,
    {"n": 2},
    {"n": {"$gt": 1, "$lte": 3}},
    {"n": {"$gte": 2}, "tags": ["x", 1]},
    {"n": {"$lt": 2}},
    {"deep": {"flag": True}},
    {"deep": {"flag": {"$ne": True}}},
    {"missing": {"$eq": None}},
]


@pytest.fixture
def store(memory):
    return YesterlogStore(memory, project="shop")


def contents(items):
    return sorted(((item.namespace, item.key, item.value) for item in items), key=lambda i: i[:2])


def values(versions):
    return [version.value and version.value["text"] for version in versions]


def test_it_answers_as_the_in_memory_store_does(store, memory):
    dice, model = random.Random(0), InMemoryStore()
    for _ in range(150):
        namespace, key = dice.choice(NAMESPACES), dice.choice(["k", "/notes/a.md", "", "é"])
        deep = {"flag": dice.random() < 0.5, "none": None, "big": 2**70, "real": 0.1}
        value = {"n": dice.randrange(5), "tags": ["x", dice.randrange(2)], "deep": deep}
        put = PutOp(namespace, key, dice.choice([value, value, None]))
        got, expected = (s.batch([put, GetOp(namespace, key)]) for s in (store, model))
        assert contents(filter(None, got)) == contents(filter(None, expected))
        prefix, wanted = dice.choice(NAMESPACES)[: dice.randrange(3)], dice.choice(FILTERS)
        got, expected = (s.search(prefix, filter=wanted, limit=99) for s in (store, model))
        assert contents(got) == contents(expected)
    pages = [store.search((), limit=3, offset=offset) for offset in range(0, 30, 3)]
    assert contents(item for page in pages for item in page) == contents(model.search((), limit=99))
    assert memory.verify().ok


@pytest.mark.parametrize(
    "question",
    [
        {},
        {"prefix": ("a",)},
        {"suffix": ("b",)},
        {"prefix": ("*", "b"), "suffix": ("c",)},
        {"max_depth": 1},
        {"max_depth": 2, "limit": 2, "offset": 1},
    ],
)
def test_it_lists_namespaces_as_the_in_memory_store_does(store, question):
    model = InMemoryStore()
    for each in (store, model):
        each.batch([PutOp(namespace, "k", {}) for namespace in NAMESPACES])
    assert store.list_namespaces(**question) == model.list_namespaces(**question)


def test_async_calls_times_and_other_projects(store, memory, home):
    async def use():
        await store.aput(FILES, "a", {"text": "one"})
        first = await store.aget(FILES, "a")
        await store.aput(FILES, "a", {"text": "two"})
        (second,) = await store.asearch(FILES)
        assert first.created_at == second.created_at < second.updated_at
        assert await store.alist_namespaces() == [FILES]

    asyncio.run(use())
    assert YesterlogStore(memory, project="other").search(()) == []
    with Memory.open(home) as reopened:
        assert YesterlogStore(reopened, project="shop").get(FILES, "a").value == {"text": "two"}
    with pytest.raises(InvalidNamespaceError):
        store.put(("a.b",), "k", {})
    with pytest.raises(InvalidInput, match="dot"):
        store.batch([PutOp(("a.b",), "k", {})])
    with pytest.raises(NotImplementedError):
        store.put(FILES, "k", {}, ttl=5)


def test_a_query_ranks_by_words_in_the_indexed_fields(store):
    store.put(FILES, "a", {"text": "The cart is in cents."})
    store.put(FILES, "b", {"text": "Deploying happens on Fridays."})
    store.put(FILES, "c", {"text": "deploy deploy"}, index=False)
    store.put(FILES, "d", {"text": "deploy", "title": "Tax"}, index=["title"])
    found = store.search(FILES, query='when "do we" deploy AND (')
    assert [(item.key, item.score) for item in found][:2] == [("b", 1.0), ("a", None)]
    assert store.search(FILES, query="tax", limit=1)[0].key == "d"


def test_history_and_restore(store):
    for text in ("one", "two"):
        store.put(FILES, "a", {"text": text})
    store.put(FILES, "same", {"text": "untouched"})
    then = datetime.now(UTC)
    store.delete(FILES, "a")
    store.put(FILES, "b", {"text": "later"})
    assert store.restore_to(then, FILES) == 2
    assert store.restore_to(then, FILES) == 0
    assert values(store.search(FILES)) == ["untouched", "two"]
    store.restore(FILES, "a", store.history(FILES, "a")[0].id)
    assert values(store.history(FILES, "a")) == ["one", "two", None, "two", "one"]
    with pytest.raises(NotFound):
        store.restore(FILES, "b", store.history(FILES, "a")[0].id)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"text": "word " * 20_000}, "would be cut"),
        ({"lines": ["a line of some length"] * 20_000}, "the most is"),
        ({"image": "QUJD" * 2000}, "would be cut"),
        ({"text": "a <private> that never ends"}, "would be cut"),
        ({"text": "a\0b"}, "NUL"),
        ({"text": "\ud800"}, "Unicode"),
        ({"when": datetime(2026, 1, 1, tzinfo=UTC)}, "value.when"),
        ({"n": float("nan")}, "finite"),
        ({1: "one"}, "text keys"),
    ],
)
def test_what_cannot_be_kept_whole_is_refused_with_its_batch(store, value, cause):
    with pytest.raises(InvalidInput, match=cause):
        store.batch([PutOp(FILES, "fine", {}), PutOp(FILES, "bad", value)])
    assert store.search(()) == []


def test_a_large_text_that_fits_comes_back_unchanged(store):
    value = {"text": "Größe\r\n\t 支付 " * 5000, "input": ["x"] * 9000}
    store.put(FILES, "a", value)
    assert store.get(FILES, "a").value == value


def test_a_secret_is_blanked_with_a_warning(store, home):
    secret = "ghp_" + "a1B2" * 9
    with pytest.warns(UserWarning, match="without its secrets"):
        store.put(FILES, "a", {"text": f"Use {secret} here."})
    with pytest.raises(InvalidInput, match="key or namespace"):
        store.put(FILES, secret, {})
    assert not files_containing(home, secret)


def test_items_are_never_recalled_learned_or_dreamed_over(store, memory):
    for key in "ab":
        store.put(FILES, key, {"text": "We always deploy on Fridays."})
    memory.catch_up()
    assert memory.dream(project="shop").decisions == []
    assert memory.memories(project="shop", all=True) == []
    assert memory.recall("deploy Fridays", project="shop").hits == []
    assert len(store.search(FILES)) == 2


def test_forgetting_reaches_restored_copies_and_revives_nothing(store, memory, home):
    store.put(FILES, "a", {"text": "old"})
    store.put(FILES, "a", {"text": "a quokka"})
    store.put(FILES, "a", {"text": "newer"})
    store.put(("wombat",), "wombat", {})
    source = store.history(FILES, "a")[1].id
    store.restore(FILES, "a", source)
    memory.forget(source)
    memory.forget(match="wombat", project="shop")
    assert not files_containing(home, "quokka") and not files_containing(home, "wombat")
    for _ in range(2):
        assert store.search(()) == []
        assert values(store.history(FILES, "a")) == ["old", "newer"]
        assert memory.verify().ok
        memory.replay(["items"])


def test_writers_at_once_leave_one_line_of_versions(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: store.put(FILES, "a", {"text": n + 1}), range(20)))
    history = store.history(FILES, "a")
    assert sorted(values(history)) == list(range(1, 21))
    assert store.get(FILES, "a").value == history[-1].value
