import threading

import pytest

from tests.processors.learning.lessons.support import RULE, current, said, suggested
from yesterlog.api import InvalidInput
from yesterlog.api.mcp import lessons
from yesterlog.api.mcp.calls import Caller
from yesterlog.api.mcp.tools import PROFILE

WORDS = "where is the down step of this migration"


@pytest.fixture
def remember(memory):
    def call(session, text=RULE, **arguments):
        caller = Caller(lambda project, writes: memory, "shop", session=session)
        return PROFILE.call("remember", {"text": text, **arguments}, caller).text

    return call


def test_a_quoted_lesson_waits_until_the_user_says_it_again(memory, remember):
    said(memory, WORDS, 1)
    assert "It waits" in remember("s1", quotes=["the down step"], paths=["db/*"])
    (waiting,) = memory.suggestions(project="shop")
    said(memory, "this migration lacks a way back too", 2)
    again = {"quotes": ["lacks a way back"], "sources": [waiting.id[:10]]}
    assert "in effect" in remember("s2", "A migration can be rolled back.", **again)
    (lesson,) = memory.memories(project="shop")
    assert (lesson.origin, lesson.paths, lesson.sessions) == ("user", ("db/*",), ("s1", "s2"))


def test_a_prompt_that_is_recorded_a_moment_later_is_found(memory, remember):
    late = threading.Timer(0.1, said, (memory, "always give a migration a down step", 1))
    late.start()
    assert "in effect" in remember("s1", quotes=["always give a migration a down step"])
    late.join()


@pytest.mark.parametrize(
    "whose", [{"role": "assistant"}, {"project": "other"}, {"privacy_tags": ["private"]}]
)
def test_only_the_users_open_words_in_this_project_count(memory, remember, monkeypatch, whose):
    monkeypatch.setattr(lessons, "_PAUSES", ())
    said(memory, WORDS, 1, **whose)
    with pytest.raises(InvalidInput, match="no recorded turn"):
        remember("s1", quotes=[WORDS])
    assert suggested(memory) == current(memory) == []


def test_a_plain_memory_takes_paths(memory, remember):
    remember("s1", paths=["db/*"])
    assert memory.memories(project="shop")[0].paths == ("db/*",)
