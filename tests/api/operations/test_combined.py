"""What is private, forgotten or another project's stays so, whichever part handles it next."""

from pathlib import Path

import pytest

from tests.support import files_containing, step
from yesterlog.api import InvalidInput, ItemChange, NotFound


@pytest.mark.parametrize("tags", ["private", ["draft, private"], [" Private"]])
def test_every_way_of_writing_reads_privacy_tags_alike(memory, tags):
    ids = [
        memory.checkpoint("Salaries", "Half done", project="shop", privacy_tags=tags),
        memory.remember("Salaries rise in May.", project="shop", privacy_tags=tags),
        *memory.record(step("Salaries are due.", privacy_tags=tags)),
    ]
    assert [memory.event(id).envelope.privacy for id in ids] == ["private"] * 3


def test_one_name_is_not_taken_for_a_list_of_letters(memory):
    id = memory.checkpoint("Cart", "Half done", project="shop", tags="cart")
    assert memory.show(id).tags == ("cart",)
    assert [e.envelope.id for e in memory.events(types="checkpoint.recorded")] == [id]
    assert list(memory.replay("ledger")) == ["ledger"]
    assert [c.query for c in memory.compare(memory.settings, "cart", project="shop")] == ["cart"]


def test_an_empty_project_name_does_not_export_all_projects(memory, tmp_path):
    memory.record(step("We pin httpx."))
    with pytest.raises(InvalidInput, match="cannot be empty"):
        list(memory.trajectories(project=""))
    with pytest.raises(InvalidInput, match="cannot be empty"):
        memory.export_letta(tmp_path, project="")


def test_context_after_compaction_keeps_to_the_current_folders_project(memory):
    memory.record(step("Rewrite the payroll export for the auditors.", project="payroll"))
    memory.record(step("Make the cart round its totals.", project=None), project=Path.cwd())
    text = memory.context_after_compaction(session="s1").text
    assert "cart" in text and "payroll" not in text


def test_a_trace_does_not_join_two_projects_sessions_of_one_name(memory):
    memory.record([step("Fix the cart."), step("Run the payroll.", project="payroll")])
    with pytest.raises(InvalidInput, match="payroll, shop"):
        memory.export_trace("s1")


def test_ending_a_private_session_does_not_reveal_it(memory):
    memory.record(step("Draft the offer.", session="buy-acme", privacy_tags=["sensitive"]))
    assert memory.end_session("buy-acme", project="shop", reason="offer sent")
    assert {event.envelope.privacy for event in memory.events()} == {"sensitive"}
    assert memory.sessions(project="shop") == []
    assert [s.ended for s in memory.sessions(project="shop", include_private=True)] == [True]


def test_the_history_of_an_open_step_is_not_that_of_a_private_memory(memory):
    (id,) = memory.record(step("Who is on call?"))
    memory.remember("Ann is ill.", project="shop", sources=[id], privacy_tags=["private"])
    with pytest.raises(NotFound):
        memory.history(id)
    shown = memory.remember("Bo is on call.", project="shop", sources=[id])
    assert memory.history(id).memory.id == shown


def test_forget_finds_a_text_that_is_a_key_or_a_number(memory, home):
    tool = {"name": "Ask", "input": {"answers": {"Is it zebra-7.internal?": "yes"}}}
    (kept,) = memory.record(step("ok", role="tool", tool={"name": "Bash", "input": {"cmd": "ls"}}))
    memory.record(step("ok", role="tool", tool=tool))
    values = {"a": {"zebra-7": 1}, "b": {"zebra": 1}, "c": {"card": 4111111111111111}}
    memory.write_items([ItemChange(("n",), k, v) for k, v in values.items()], project="shop")
    for text in ("zebra", "4111111111111111", "cmd", "namespace"):
        memory.forget(match=text, project="shop")
    assert files_containing(home, "zebra") == files_containing(home, "4111111111111111") == []
    assert memory.event(kept).body is not None
