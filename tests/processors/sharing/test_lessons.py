import json
from pathlib import Path

from tests.processors.learning.lessons.support import RULE, lesson
from tests.processors.sharing.conftest import settle
from tests.support import step
from yesterlog.processors.learning.sources import draft_memory

WHEN = {"name": "writing a migration", "commands": ["alembic revision"], "phrases": ["a, b"]}


def record(a, text, **fields):
    project = a.share().project
    (id,) = a.memory.record([step(text, project=project, **fields)])
    return project, id


def test_a_lesson_is_written_once_accepted_and_keeps_its_scope(a, b):
    project, id = record(a, "where is the down step")
    reply = {"lessons": [lesson(RULE, (id, "the down step"), paths=["db/*"], when=WHEN)]}
    learned = a.memory.learn_reply(a.memory.learn_batch(project=project).batch, json.dumps(reply))
    assert a.share().written == 0
    a.memory.accept(learned.memories)
    settle(a, b)
    (ours,), (theirs,) = a.memories(), b.memories()
    assert (theirs.id, theirs.paths, theirs.situation) == (ours.id, ("db/*",), ours.situation)
    assert theirs.situation.phrases == ("a, b",)

    (file,) = Path(b.share().folder).glob("*.md")
    file.write_text(file.read_text().replace("db/*", "sql/*"))
    b.share()
    assert [each.paths for each in b.memories()] == [("sql/*",)]


def test_what_is_retracted_or_an_agents_unreviewed_claim_stays_at_home(a):
    a.memory.retract(a.remember("Deploys go out on Fridays"))
    _, id = record(a, "The queue is slow because of the lock.", role="assistant")
    claim = draft_memory("fact", "The lock slows the queue.", [a.memory.event(id).envelope], None)
    a.memory._home.recorder.append([claim])
    assert a.share().written == 0
    a.memory.accept([claim.id])
    assert a.share().written == 1
