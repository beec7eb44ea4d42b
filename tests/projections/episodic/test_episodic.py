from tests.support import day, erasure, step
from yesterlog.projections.episodic import projection as episodic


def current(memory):
    return memory._home.projections.get("episodic")


def test_steps_are_ordered_by_time_not_arrival(memory):
    memory.record([step("second", at=day(2), agent="codex"), step("first", at=day(1))])
    db = current(memory).db
    assert episodic.thread(db, ["shop"], "s1") == [2, 1]
    (session,) = episodic.sessions(db, ["shop"])
    assert (session.first_at, session.last_at) == (day(1), day(2))
    assert (session.steps, session.first_prompt, session.agent) == (2, 2, "codex")


def test_private_steps_count_only_when_asked_for(memory):
    memory.record([step("hidden", privacy_tags=["private"]), step("open")])
    db = current(memory).db
    (shown,), (whole,) = (episodic.sessions(db, None, include_private=p) for p in (False, True))
    assert (shown.steps, shown.first_prompt, whole.steps, whole.first_prompt) == (1, 2, 2, 1)


def test_erasure_takes_a_step_out_of_its_session(memory):
    memory.record([step("stays", at=day(1))])
    before = current(memory).digest()
    ids = memory.record([step("goes", at=day(2)), step("goes too", session="s2")])
    assert len(episodic.sessions(current(memory).db, None)) == 2
    memory._home.recorder.append([erasure(*ids)])
    assert current(memory).digest() == before
