"""An agent stays within its project, and changes a user's rule only on the user's word."""

import re

import pytest

from tests.support import day, files_containing, step
from yesterlog.api import InvalidInput, NotFound
from yesterlog.api.mcp import lessons, tools
from yesterlog.api.mcp.calls import Caller
from yesterlog.api.mcp.harness_mem import tools as harness_mem
from yesterlog.events.amendments import amend
from yesterlog.events.bodies.amendments import StepAmended

RULE, NEW = "Deploys go out on Tuesdays.", "Deploys go out on Fridays."
CHANGES = [({"text": NEW}, [NEW]), ({"retract": True}, [])]


@pytest.fixture
def tool(memory, monkeypatch):
    monkeypatch.setattr(lessons, "_PAUSES", ())

    def call(name, **arguments):
        profile = (harness_mem if name.startswith("harness") else tools).PROFILE
        caller = Caller(lambda project, writes: memory, "shop", "codex", "s1")
        return profile.call(name, arguments, caller).text

    return call


@pytest.fixture
def rule(memory):
    return memory.remember(RULE, project="shop", kind="convention")


def current(memory):
    return [m.text for m in memory.memories(project="shop")]


def noted(tool, text):
    return re.search(r"id (\w{10})", tool("remember", text=text, kind="convention"))[1]


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize(("change", "after"), CHANGES)
def test_a_change_to_a_users_rule_waits_for_the_user(tool, memory, rule, change, after, pinned):
    if pinned:
        memory.pin(rule)
    replies = [tool("correct", id=rule, **change) for _ in range(2)]
    memory.dream(project="shop")
    (suggestion,) = memory.suggestions(project="shop")
    assert all(f"yesterlog accept {suggestion.id[:10]}" in reply for reply in replies)
    assert current(memory) == [RULE] and suggestion.replaces == (rule,)
    assert RULE in tool("resume")
    memory.accept([suggestion.id])
    found = [(m.text, m.origin, m.pinned) for m in memory.memories(project="shop")]
    assert found == [(text, "user", pinned) for text in after]
    assert memory.suggestions(project="shop") == [] and memory.verify().ok


def test_a_dismissed_request_is_not_made_again_and_goes_with_its_rule(tool, memory, rule, home):
    tool("correct", id=rule, retract=True)
    memory.dismiss([memory.suggestions(project="shop")[0].id])
    with pytest.raises(InvalidInput, match="decided"):
        tool("correct", id=rule, retract=True)
    assert current(memory) == [RULE]
    memory.forget(rule)
    assert not files_containing(home, "Tuesdays")


@pytest.mark.parametrize(("change", "after"), CHANGES)
@pytest.mark.parametrize("words", ["we no longer deploy on Tuesdays", "that rule is out of date"])
def test_the_users_words_from_this_session_carry_it_out(tool, memory, rule, change, after, words):
    memory.record(step(f"Listen, {words}."))
    assert "on the user's quoted words" in tool("correct", id=rule, quotes=[words], **change)
    assert current(memory) == after and memory.suggestions(project="shop") == []


@pytest.mark.parametrize(
    ("said", "quote"),
    [
        (step("Stop the Tuesday deploys.", session="other"), "Stop the Tuesday deploys"),
        (step("Stop the Tuesday deploys.", role="assistant"), "Stop the Tuesday deploys"),
        (step("Stop the Tuesday deploys.", role="tool"), "Stop the Tuesday deploys"),
        (step("Please carry on."), "Stop the Tuesday deploys"),
        (step("Please carry on."), "Please carry on"),
    ],
)
def test_other_words_do_not(tool, memory, rule, said, quote):
    memory.record(said)
    assert "suggestion" in tool("correct", id=rule, retract=True, quotes=[quote])
    assert current(memory) == [RULE]


def test_the_words_that_made_a_rule_cannot_undo_it(tool, memory):
    memory.record(step("Remember that deploys go out on Tuesdays."))
    memory.catch_up()
    (rule,) = memory.memories(project="shop")
    assert "suggestion" in tool("correct", id=rule.id, retract=True, quotes=["deploys go out"])


def test_an_agents_note_neither_outranks_nor_supersedes_a_rule(tool, memory, rule):
    note = noted(tool, NEW)
    assert "suggestion" in tool("pin", id=note)
    tool("harness_mem_admin_consolidation_run")
    assert current(memory) == [RULE, NEW]
    assert RULE in tool("resume").partition(NEW)[0]
    memory.accept([memory.suggestions(project="shop")[0].id])
    assert [m.text for m in memory.memories(project="shop") if m.pinned] == [NEW]


def test_a_pin_that_outranks_nobody_or_was_asked_for_takes_effect(tool, memory):
    assert "Pinned id" in tool("pin", id=noted(tool, "The cache is in Redis."))
    memory.remember(RULE, project="shop")
    note = noted(tool, "Prices are whole cents.")
    memory.record(step("Good, pin that."))
    assert "Pinned id" in tool("pin", id=note, quotes=["pin that"])


def test_an_id_of_another_project_is_unknown(tool, memory):
    id = memory.remember("Salaries rise in May.", project="payroll", origin="agent")
    for name, arguments in [
        ("get", {"ids": [id]}),
        ("timeline", {"id": id}),
        ("correct", {"id": id, "retract": True}),
        ("pin", {"id": id}),
        ("remember", {"text": "Noted.", "sources": [id]}),
        ("harness_mem_timeline", {"id": id}),
    ]:
        with pytest.raises((NotFound, InvalidInput), match="no event has the id"):
            tool(name, **arguments)
    assert "Salaries" not in tool("harness_mem_get_observations", ids=[id])
    for name in ("get", "harness_mem_get_observations"):
        assert "Salaries" in tool(name, ids=[id], project="payroll")
    assert "tabs" in tool("get", ids=[memory.remember("I like tabs.", personal=True)])


def test_a_moved_step_is_of_its_new_project(tool, memory):
    came, went = memory.record([step("It came.", project="blog"), step("It went.")])
    memory._home.recorder.append(
        amend(id, StepAmended(project=to), key="k", project=stored, session="s1", at=day(1))
        for id, stored, to in [(came, "blog", "shop"), (went, "shop", "blog")]
    )
    reply = tool("get", ids=[came, went])
    assert "It came." in reply and "It went." not in reply


def test_history_keeps_a_private_memory_hidden_unless_asked(tool, memory, cli):
    id = memory.remember("The salary is 90k.", project="shop", privacy_tags=["private"])
    with pytest.raises(NotFound, match="private"):
        memory.history(id)
    assert "90k" not in "".join(cli("history", id)[1:])
    assert "90k" in cli("history", id, "--include-private").out
    assert "90k" in tool("get", ids=[id], include_private=True)
