import pytest

from tests.processors.learning.sessions import fixing, learned, reply, run
from tests.support import START, day, erasure, step
from yesterlog.api import Memory
from yesterlog.events.bodies.deliveries import ContextDelivered
from yesterlog.events.bodies.sessions import SessionCompacted, Step
from yesterlog.events.ids import random_id
from yesterlog.events.model import Draft
from yesterlog.processors import reactor

PIN = "we pin httpx because the proxy breaks on newer ones"
DECISION = "I chose SQLite over Postgres because the app runs on one machine."


def append(memory, body, origin="yesterlog", session="s1", **fields):
    fields = {"project": "shop", "at": START, "session": session, **fields}
    memory._home.recorder.append([Draft(id=random_id(), body=body, origin=origin, **fields)])


def test_a_session_of_noise_and_one_decision_gives_one_memory(memory):
    read = {"name": "Read", "input": {"file_path": "AGENTS.md"}}
    ids = memory.record(
        [
            step("Hi there!"),
            run("ls", "AGENTS.md\napp"),
            step("Always run the linter. We use pnpm.", role="tool", tool=read),
            step(PIN, ref="turn-4", at=day(1).isoformat()),
            reply(f"Understood: {PIN}."),
        ]
    )
    (kept,) = learned(memory)
    assert (kept.text, kept.sources, kept.origin) == (PIN, (ids[3],), "user")
    assert (kept.ref, kept.session, kept.at) == ("turn-4", "s1", day(1))


@pytest.mark.parametrize(
    ("before", "agent", "count"), [([], "codex", 1), ([run("ls", "app")], "bot", 1), ([], "bot", 0)]
)
def test_a_decision_in_everyday_words_counts_in_a_coding_session(memory, before, agent, count):
    said = "We decided to keep prices in whole cents."
    memory.record([*before, step(said, agent=agent)])
    assert [(kept.kind, kept.text) for kept in learned(memory)] == [("decision", said)] * count


def test_a_memory_keeps_its_sources_branch_and_privacy(memory):
    append(memory, Step("user", PIN), "user", branch="spike", privacy_tags=("private",))
    assert learned(memory) == []
    (kept,) = learned(memory, include_private=True)
    assert (kept.branch, kept.privacy) == ("spike", "private")


def test_an_agent_that_repeats_a_memory_adds_no_evidence(memory):
    id = memory.remember("tests need TZ=UTC", project="shop")
    for number in range(10):
        session = f"s{number}"
        append(memory, ContextDelivered("start", "- tests need TZ=UTC"), session=session)
        echo = "tests need TZ=UTC. I chose to set the variable because tests need TZ=UTC."
        memory.record(reply(echo, session=session))
    assert [(kept.id, kept.evidence) for kept in learned(memory)] == [(id, 1)]


def test_an_agent_that_repeats_delivered_text_or_itself_teaches_nothing(memory):
    append(memory, ContextDelivered("prompt", f"From last week:\n- {DECISION}"))
    assert learned(memory, [reply(DECISION)]) == []
    steps = [reply(DECISION, session="s2"), reply(DECISION, session="s3")]
    assert [kept.session for kept in learned(memory, steps)] == ["s2"]


def test_recaps_injections_subagents_and_erased_steps_teach_nothing(memory):
    append(memory, SessionCompacted(PIN), "user")
    append(memory, Step("user", PIN), "yesterlog")
    append(memory, Step("user", PIN), "user", parent_session="s0")
    memory._home.recorder.append([erasure(*memory.record(step(PIN)))])
    assert learned(memory) == []
    assert memory.extraction_status().set_aside == []


def test_a_teammates_steps_are_left_to_their_own_home(memory, tmp_path):
    with Memory.open(tmp_path) as teammate:
        teammate.record([step(PIN), *fixing()])
        memory._home.recorder.append(list(teammate.events()))
        assert len(learned(teammate)) == 2
    assert learned(memory) == []


def test_a_template_is_learned_once_but_a_user_may_go_back_to_a_rule(memory):
    rule = "Never modify the tests."
    prompt = "Make the check of part number {} of the cart pass. {}"
    steps = [step(prompt.format(n, rule), session=f"s{n}") for n in range(20)]
    assert len(learned(memory, steps)) == 1
    assert len(learned(memory, [step(rule)])) == 2


@pytest.mark.parametrize("batch_size", [1, 2, 5, 1000])
def test_batch_boundaries_do_not_matter(memory, tmp_path, monkeypatch, batch_size):
    steps = [step(PIN), reply(DECISION), *fixing(), reply(DECISION), *fixing(session="s2")]
    steps = [{**s, "ref": str(n), "at": day(n).isoformat()} for n, s in enumerate(steps)]
    with Memory.open(tmp_path) as live:
        expected = [learned(live, [one]) for one in steps][-1]
    monkeypatch.setattr(reactor, "BATCH_SIZE", batch_size)
    assert learned(memory, steps) == expected
    assert len(expected) == 3


def test_nothing_is_written_when_nothing_is_new(memory):
    learned(memory, [step(PIN)])
    connection = memory._home.log.database.connection
    before = connection.total_changes()
    assert memory.extract() == []
    assert connection.total_changes() == before
