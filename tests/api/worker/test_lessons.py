import pytest

from tests.api.worker.test_homes import TOPIC, Records, catch_up
from tests.processors.learning.lessons.support import RULE, current, lesson
from tests.scripted_model import ScriptedModel
from tests.support import step
from yesterlog.api.worker.homes import Homes

WORDS = "where is the down step of this migration"


@pytest.fixture
def owner(tmp_path):
    records, opened = Records(), []
    with ScriptedModel({"lessons": [lesson(RULE, ("u1", WORDS))]}) as model:

        def start(name):
            opened.append(homes := Homes(tmp_path / name, model.settings(), TOPIC, records))
            homes.own({0})
            homes.offset(0)
            return catch_up(homes, records)

        yield start
    for homes in opened:
        homes.own(set())
        homes.discard_unowned(0)


def test_a_workers_lesson_reaches_the_topic_once_it_is_accepted(owner):
    first = owner("first")
    first.record(step(WORDS))
    (id,) = first.consult_model()
    assert owner("second").memories(project="shop", all=True) == []
    first.accept([id])
    assert current(owner("third")) == [RULE]
