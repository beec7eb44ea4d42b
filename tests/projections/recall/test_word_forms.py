"""Forms of a word that stemming keeps apart, and words that only begin alike."""

import pytest

from tests.support import step


def found(memory, note, query):
    memory.record([step(note), step("Screenshots belong in the wiki.")])
    return [hit.text for hit in memory.recall(query, project="shop").hits]


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("allergy", "I am allergic to nuts."),
        ("subscribe", "Subscription invoices go out monthly."),
        ("debug", "The debugger listens on port 5678."),
        ("ошибка", "Все ошибки пишем в журнал."),
    ],
)
def test_another_form_of_a_word_is_found(memory, query, note):
    assert found(memory, note, query) == [note]


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("transit", "Wrap every refund in a transaction."),
        ("migraine", "The migration renamed the orders table."),
        ("contact", "The container restarts nightly."),
        ("do we use postgis", "Postgres runs on port 5433."),
    ],
)
def test_a_word_that_only_begins_alike_is_not(memory, query, note):
    assert found(memory, note, query) == []
