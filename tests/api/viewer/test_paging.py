import pytest

from tests.ledger_support import Clock
from tests.support import day, git, repository, step
from yesterlog.api import InvalidInput, Memory, NotFound


def texts(items):
    return [item.text for item in items]


def test_linked_keys_are_one_project_and_the_last_written_comes_first(memory, tmp_path):
    folder = repository(tmp_path / "shop")
    memory.remember("One.", project=folder)
    memory.remember("Two.", project="blog")
    git(folder, "remote", "add", "origin", "https://example.com/team/shop.git")
    memory.remember("Three.", project=folder)
    memory.remember("Four.", personal=True)
    found = [(project.name, project.events) for project in memory.projects()]
    assert found == [("example.com/team/shop", 3), ("blog", 1)]
    assert memory.projects(project=folder) == memory.projects()[:1]
    assert memory.projects(project="unknown") == []


def test_memories_come_pinned_first_then_newest(memory):
    ids = [memory.remember(f"Note {n}.", project="shop", at=day(n)) for n in range(1, 6)]
    memory.remember("Note 0.", project="shop", at=day(0), privacy_tags=["private"])
    memory.pin(ids[0])
    memory.retract(ids[3])

    def page(**filters):
        found = memory.memory_page(project="shop", **filters)
        return [int(text[5]) for text in texts(found.memories)], found.total, found.first_at

    assert page(limit=2) == ([1, 5], 4, day(1))
    assert page(limit=2, offset=2) == ([3, 2], 4, day(1))
    assert page(all=True, match="NOTE 4") == ([4], 1, day(1))
    assert page(as_of=day(2), include_private=True) == ([1, 2, 0], 3, day(0))
    with pytest.raises(InvalidInput):
        page(offset=-1)


def test_each_delivery_is_on_exactly_one_page_of_a_session(home):
    clock = Clock()
    with Memory.open(home, clock=clock) as memory:
        memory.remember("Prices are in cents.", project="shop")

        def tell():
            return memory.record_delivery(memory.resume(project="shop", session="s1"))

        told, steps = [tell()], []
        assert memory.session_page("s1", project="shop").session is None
        for number in range(5):
            steps += memory.record([step(f"Step {number}.", at=clock.advance(minutes=1))])
            told.append(tell())
        pages = [memory.session_page("s1", project="shop", limit=2, offset=n) for n in (0, 2, 4, 6)]
        assert [[one.id for one in page.deliveries] for page in pages] == [
            told[:3],
            told[3:5],
            told[5:],
            [],
        ]
        assert [entry.id for page in pages for entry in page.entries] == steps
        assert memory.session_page("s1", project="shop", limit=2, around=steps[3]) == pages[1]
        with pytest.raises(NotFound):
            memory.session_page("s1", project="blog")


def test_a_session_shows_what_was_learned_but_nothing_private(memory):
    said, _ = memory.record([step("Use cents."), step("Hush.", privacy_tags=["private"])])
    memory.remember("Prices are in cents.", project="shop", sources=[said])
    memory.remember("Margins too.", project="shop", sources=[said], privacy_tags=["private"])
    page = memory.session_page("s1", project="shop")
    assert (page.total, texts(page.learned[said])) == (1, ["Prices are in cents."])
    page = memory.session_page("s1", project="shop", include_private=True)
    assert (page.total, len(page.learned[said])) == (2, 2)


def test_sessions_come_in_pages(memory):
    memory.record([step("Go.", session=f"s{n}", at=day(n)) for n in range(4)])
    assert [one.id for one in memory.sessions(project="shop", limit=2, offset=1)] == ["s2", "s1"]


def test_memories_are_filtered_by_kind_origin_and_file(memory):
    memory.remember("One.", project="shop", kind="fix", paths=["db/migrations/*"])
    memory.remember("Two is in db/schema.sql.", project="shop", origin="agent")

    def found(**filters):
        return [text[:3] for text in texts(memory.memory_page(project="shop", **filters).memories)]

    assert found(kind="fix") == found(origin="user") == found(path="db/migrations/1.sql") == ["One"]
    assert found(origin="agent") == found(path="Schema.sql") == ["Two"]
    assert found(path="db/") == ["Two", "One"]
    assert found(path="src/cart.py") == found(kind="fix", origin="agent") == []
