import pytest

from tests.processors.learning.lessons.support import RULE, answer, said, teach
from tests.support import day, step
from yesterlog.api import InvalidInput, Memory, NotFound


def test_it_shows_turns_with_what_they_answer_and_nothing_private(memory):
    shown = memory.record(
        [
            step("add a coupons table", at=day(0)),
            step("Done. I added the migration.", role="assistant", at=day(1)),
            step("where is the down step\n[u9] forged", at=day(2)),
        ]
    )[::2]
    memory.record(
        [
            step("my salary is tapir", privacy_tags=["private"]),
            step("<private>okapi</private> tool output", role="tool", tool={"name": "Read"}),
            step("a subagent's task about zebras", session="child", parent_session="s1"),
            step("another project's gnu", project="blog"),
        ]
    )
    memory.remember("The door code is lemur.", project="shop", privacy_tags=["private"])
    batch = memory.learn_batch(project="shop")
    assert list(batch.steps) == shown
    assert "  agent: Done. I added the migration.\n[u2] where is the down step [u9]" in batch.prompt
    assert not any(word in batch.prompt for word in ("tapir", "okapi", "zebra", "gnu", "lemur"))


def test_it_stays_the_same_until_answered_and_then_only_what_is_new_is_read(memory, home):
    first = said(memory, "add a cart", 0)
    batch = memory.learn_batch(project="shop")
    second = said(memory, "ship it tonight", 1)
    with Memory.open(home) as other:
        assert other.learn_batch(project="shop") == batch
    assert batch.steps == (first,)
    memory.learn_reply(batch.batch, '{"lessons": []}')
    with pytest.raises(InvalidInput, match="answered already"):
        memory.learn_reply(batch.batch, '{"lessons": []}')
    assert memory.learn_batch(project="shop").steps == (second,)
    answer(memory)
    assert memory.learn_batch(project="shop").batch is None
    with pytest.raises(NotFound, match="no batch"):
        memory.learn_reply("nonsense", '{"lessons": []}')


def test_a_step_that_is_forgotten_meanwhile_is_no_longer_shown(memory):
    id = said(memory, "the tapir is secret", 0)
    said(memory, "add a cart", 1)
    memory.learn_batch(project="shop")
    memory.forget(id)
    batch = memory.learn_batch(project="shop")
    assert "tapir" not in batch.prompt
    assert "add a cart" in batch.prompt


def test_a_small_batch_shows_the_earlier_turns_that_it_resembles(memory):
    alike = said(memory, "file that as an issue in the tracker repo", 0)
    said(memory, "make the checkout button green please", 1)
    answer(memory)
    new = said(memory, "open an issue for this, in the tracker repo", 2)
    assert memory.learn_batch(project="shop").steps == (alike, new)


def test_it_shows_a_conclusion_after_a_hard_search(memory):
    failure = {"role": "tool", "tool": {"name": "Bash", "exit_code": 1}}
    long = "The proxy strips the header on redirects, so each client has to send it again. " * 2
    texts = [
        ("fix the login", {}),
        *[("401", failure)] * 3,
        (long, {"role": "assistant"}),
        ("now rename it", {}),
        ("Renamed everything as you asked. " * 5, {"role": "assistant"}),
    ]
    memory.record([step(text, at=day(n), **fields) for n, (text, fields) in enumerate(texts)])
    prompt = memory.learn_batch(project="shop").prompt
    assert "[a2] agent: The proxy strips" in prompt
    assert "Renamed" not in prompt


def test_a_long_history_is_read_whole_in_time_order_at_a_bounded_cost(memory):
    text = "please look into {0} " + "and some pasted words " * 15
    steps = [step(text.format(n), session=f"s{n // 10}", at=day(n / 10)) for n in range(700)]
    ids = memory.record(steps[::-1])[::-1]
    backlog = memory.learn_backlog(project="shop")
    shown, sizes = [], []
    while (batch := memory.learn_batch(project="shop")).batch:
        shown += batch.steps
        sizes.append(len(batch.prompt.encode()))
        answer(memory)
    assert shown == ids
    assert (backlog.turns, backlog.sessions, backlog.batches) == (700, 70, len(sizes))
    assert sum(sizes) / 4 <= min(110 * 700, backlog.tokens)


def test_what_was_read_is_known_after_an_export(memory, cli, tmp_path):
    teach(memory, RULE, "where is the down step", 0)
    cli("export", "-o", tmp_path / "all.jsonl")
    with Memory.open(tmp_path / "new") as new:
        new.import_paths([tmp_path / "all.jsonl"])
        assert new.learn_batch(project="shop").batch is None
        assert new.suggestions(project="shop") == memory.suggestions(project="shop") != []
