"""Every filter applies before any cut."""

from datetime import timedelta

import pytest

from tests.support import day, step
from yesterlog.api import Memory
from yesterlog.projections.recall import bm25


def refs(memory, query="cache eviction", **options):
    return [hit.ref for hit in memory.recall(query, project="shop", **options).hits]


def test_the_one_eligible_step_is_found_behind_closer_ones(memory):
    labels = {"agent": "codex", "author": "Ines", "session": "other", "tags": ["ops"]}
    closer = [step(f"cache eviction {n}", at=day(5), role="assistant") for n in range(600)]
    memory.record([*closer, step("A long note on the cache", at=day(1), ref="one", **labels)])
    for only in (
        *({name: value} for name, value in labels.items()),
        {"kinds": "user"},
        {"until": day(2)},
        {"as_of": day(2)},
    ):
        assert refs(memory, "cache", k=5, **only) == ["one"], only
    assert "one" not in refs(memory, "note on the cache", since=day(2))
    assert refs(memory, "cache", author="Nobody") == []


def test_the_one_eligible_vector_is_found_behind_a_thousand_closer_ones(embedding_memory):
    memory, closer = embedding_memory, "The automobile has engine trouble."
    memory.record([step(closer, project="garage") for _ in range(400)])
    memory.record([step(closer, at=day(9)) for _ in range(400)])
    memory.record([step(closer, at=day(0), privacy_tags=["private"]) for _ in range(200)])
    for _ in range(5):
        memory.retract(memory.remember(closer, project="shop", at=day(0)))
    memory.record([step("My car would not start, the motor is broken.", at=day(1), ref="one")])
    memory.catch_up()
    assert refs(memory, "automobile engine trouble", k=5, until=day(2)) == ["one"]


def test_common_terms_are_read_when_the_rare_ones_matched_only_hidden_steps(memory, monkeypatch):
    monkeypatch.setattr(bm25, "POSTINGS_BUDGET", 5)
    memory.record([step("zebra cache"), *(step(f"cache {n}") for n in range(9))])
    memory.record([step("cache", session="other", ref="one")])
    assert refs(memory, "zebra cache", session="other") == ["one"]


def test_private_steps_are_hidden_and_lend_nothing_to_their_neighbours(memory):
    memory.record([step("What is the vault passphrase?", ref="q", privacy_tags=["secret"])])
    memory.record([step("It is on the card.", ref="a", role="assistant")])
    assert refs(memory, "vault passphrase") == []
    assert not any(memory.recall("vault", project="shop", explain=True).explanation.terms.values())
    assert set(refs(memory, "vault passphrase", include_private=True)) == {"q", "a"}


def test_other_projects_are_searched_only_on_request_and_personal_memories_always(memory):
    memory.record([step("cache eviction is LRU", project="blog", ref="blog")])
    memory.remember("I like cache eviction explained", personal=True, ref="mine")
    assert refs(memory) == ["mine"]
    assert set(refs(memory, all_projects=True)) == {"mine", "blog"}


def test_known_at_hides_what_was_recorded_later(home):
    now = [day(10)]
    with Memory.open(home, clock=lambda: now[0]) as memory:
        old = memory.remember("cache eviction is LRU", project="shop", at=day(1), ref="lru")
        now[0] = day(20)
        memory.record([step("cache eviction was discussed", at=day(0), ref="late")])
        memory.retract(old)
        assert refs(memory) == ["late"]
        assert refs(memory, known_at=day(15)) == ["lru"]


@pytest.mark.parametrize("k", [1, 3, 40])
def test_by_session_gives_one_hit_for_each(memory, k):
    memory.record([step(f"cache eviction {n}", session="big") for n in range(500)])
    memory.record([step("the cache, again", session=f"s{n}") for n in range(50)])
    hits = memory.recall("cache eviction", project="shop", by="session", k=k).hits
    assert hits[0].session == "big"
    assert len({hit.session for hit in hits}) == len(hits) == k


def test_copies_do_not_use_up_the_hits(memory):
    copies = [
        step("cache eviction", at=day(1) + timedelta(seconds=n), ref=f"c{n}") for n in range(900)
    ]
    memory.record([*copies, *(step(f"the cache holds item {n}", ref=str(n)) for n in range(20))])
    found = refs(memory)
    assert len(found) == 10
    assert [ref for ref in found if ref.startswith("c")] == ["c899"]


def test_facets_count_what_matches_and_may_be_seen(memory):
    memory.record(
        [
            step("cache eviction", agent="codex", tags=["ops"]),
            step("cache warming", agent="codex", session="s2", role="assistant"),
            step("cache keys", agent="cursor", tags=["hr"], privacy_tags=["private"]),
            step("lunch", agent="cursor"),
        ]
    )
    facets = memory.facets("cache", project="shop")
    assert (facets.total, facets.agents, facets.tags) == (2, {"codex": 2}, {"ops": 1})
    assert facets.kinds == {"assistant": 1, "user": 1}
    assert memory.facets(project="shop").sessions == {"s1": 2, "s2": 1}
    assert memory.facets("cache", project="empty").total == 0
