"""Questions put to a history of work."""

import json

import pytest

from tests.support import day, step
from yesterlog.api.http.routes import ROUTES
from yesterlog.api.mcp.calls import Caller
from yesterlog.api.mcp.harness_mem.tools import PROFILE as HARNESS_MEM
from yesterlog.api.mcp.tools import PROFILE

QUESTION = "why does the exporter stall?"
FILLER = "Nothing else changed, and the rest of the suite still passes as it did before. "


def work(memory, *said, session="s1"):
    """Records the steps, with tool calls between them."""
    calls = [step(f"{n} files", role="tool", tool={"name": "Bash"}) for n in range(3)]
    steps = [each for one in said for each in (*calls, one)]
    memory.record(
        [each | {"session": session, "at": day(n / 1000)} for n, each in enumerate(steps)]
    )


def refs(memory, query=QUESTION):
    return [hit.ref for hit in memory.recall(query, project="shop").hits if hit.ref]


def test_the_conclusion_comes_before_narration_and_output(memory):
    work(
        memory,
        step("Please look into the nightly job."),
        step("Let me check where the exporter stalls.", role="assistant", ref="narration"),
        step("exporter: stall detected", role="tool", tool={"name": "Bash"}, ref="output"),
        step(f"{FILLER * 4}The exporter stalls on a lock.", role="assistant", ref="conclusion"),
    )
    assert refs(memory)[0] == "conclusion"


def test_a_memory_holds_its_own_against_a_conclusion(memory):
    work(memory, step(f"{FILLER * 4}The exporter may stall less now.", role="assistant", ref="r"))
    memory.remember("The exporter stalls when the cache is cold.", project="shop")
    assert memory.recall(QUESTION, project="shop").hits[0].kind == "memory"


def test_a_reply_is_read_in_the_light_of_its_own_request(memory):
    def episode(request, ref):
        narration = [step(f"Step {n}.", role="assistant") for n in range(2)]
        reply = step(f"It stalls on lock {ref}. {FILLER * 8}", role="assistant", ref=ref)
        return [step(request), *narration, reply, step("Done.", role="assistant")]

    work(memory, *episode("Investigate the exporter", "x"), *episode("Fix the slow mailer", "y"))
    assert refs(memory) == ["x", "y"]


def test_keywords_ask_as_a_question_does_unless_they_quote_output(memory):
    work(
        memory,
        step("exporter: no stall detected", role="tool", tool={"name": "Bash"}, ref="output"),
        step(f"{FILLER * 4}The exporter may stall on a lock.", role="assistant", ref="conclusion"),
    )
    assert refs(memory, "exporter stall")[0] == "conclusion"
    assert refs(memory, "exporter stall detected")[0] == "output"


@pytest.mark.parametrize(
    ("question", "first"), [(QUESTION, "diagnosis"), ("does the exporter stall?", "report")]
)
def test_a_why_prefers_a_diagnosis_however_late_in_the_reply(memory, question, first):
    for ref, ending in (("diagnosis", "The bug is a lock."), ("report", "It holds one lock.")):
        text = f"The exporter stalls. {FILLER * 14}{ending}"
        work(memory, step(text, role="assistant", ref=ref), session=ref)
    assert refs(memory, question)[0] == first


def test_an_episode_does_not_fill_the_answer(memory):
    def reply(ref):
        return step(f"The exporter stalls on lock {ref}. {FILLER * 8}", role="assistant", ref=ref)

    work(memory, reply("other"), step("Done.", role="assistant"), session="s0")
    work(memory, *map(reply, "uvwxyz"), step("Done.", role="assistant"))
    assert "other" in refs(memory)[:4]
    for hit in memory.recall(QUESTION, project="shop", explain=True).hits[:4]:
        assert sum(hit.why.values()) == pytest.approx(hit.score, abs=0.1)


@pytest.mark.parametrize("before", [9, 10, 11, 60])
def test_every_interface_shows_the_passage_that_matched(memory, cli, before):
    text = f"{FILLER * before}The exporter stalls on a lock. {FILLER * 9}"
    work(memory, step(text, role="assistant"))
    asked, caller = {"query": QUESTION, "project": "shop"}, Caller(lambda *_: memory)
    (route,) = (route for route in ROUTES.values() if route.name == "recall")
    hit = route.call(memory, json.dumps(asked).encode()).hits[0]
    for shown in (
        hit.text[hit.match_start :][:280],
        cli("recall", QUESTION, "--project", "shop", "-k", "1").out,
        PROFILE.call("search", asked, caller).text,
        HARNESS_MEM.call("harness_mem_search", asked, caller).text,
    ):
        assert "exporter stalls" in shown and shown.count(FILLER) < 9
