"""Questions put to a history of work."""

from tests.support import day, step
from yesterlog.api.mcp.calls import Caller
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
    assert refs(memory, "exporter stall detected")[0] == "output"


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


def test_an_agent_is_shown_the_passage_that_matched(memory):
    work(memory, step(f"{FILLER * 9}The exporter stalls on a lock. {FILLER}", role="assistant"))
    asked = {"query": QUESTION, "project": "shop"}
    assert "stalls on a lock" in PROFILE.call("search", asked, Caller(lambda *_: memory)).text
