"""Nothing known, and what is said about missing vectors."""

import pytest

from tests.support import step
from yesterlog.api import Memory, Settings

NOTES = [
    "We use Alembic for schema migrations in this project.",
    "The car would not start this morning.",
    "Screenshots belong in the wiki.",
]
UNRECORDED = [
    "sourdough starter feeding schedule",
    "which CSS framework do we use in this project?",
    "Who won the 1998 World Cup?",
]


def texts(memory, query):
    return [hit.text for hit in memory.recall(query, project="shop").hits]


@pytest.mark.parametrize("fixture", ["memory", "embedding_memory"])
def test_three_notes_answer_to_one_rare_word_and_not_to_another_topic(request, fixture):
    memory = request.getfixturevalue(fixture)
    memory.record([step(note) for note in NOTES])
    memory.catch_up()
    assert texts(memory, "did anyone evaluate alembic against flyway or liquibase") == [NOTES[0]]
    assert [texts(memory, query) for query in UNRECORDED] == [[], [], []]


def test_a_paraphrase_is_found_once_it_is_embedded(embedding_memory):
    memory = embedding_memory
    memory.record([step(note) for note in NOTES])
    (note,) = memory.recall("automobile engine trouble", project="shop").notes
    assert "0 of 3" in note
    memory.catch_up()
    result = memory.recall("automobile engine trouble", project="shop")
    assert ([hit.text for hit in result.hits], result.notes) == ([NOTES[1]], [])


def test_a_pasted_issue_finds_its_like_although_it_names_new_things(embedding_memory):
    chores = [step(f"Renamed column {n} of the report.") for n in range(30)]
    embedding_memory.record([*chores, step(NOTES[1])])
    embedding_memory.catch_up()
    issue = (
        "Automobile engine fails to turn over\n"
        "Since Tuesday my Peugeot refuses to fire up when I leave for work at dawn. The ignition"
        " clicks, the dashboard lights come on, and then the motor stays dead, even though Kwikfit"
        " fitted a fresh battery and the mechanic saw no fault in the vehicle."
    )
    assert texts(embedding_memory, issue)[:1] == [NOTES[1]]


def test_a_missing_model_costs_one_line(home, tmp_path):
    with Memory.open(home, settings=Settings(embedder=str(tmp_path))) as memory:
        memory.record([step(note) for note in NOTES])
        result = memory.recall("alembic", project="shop")
    assert [hit.text for hit in result.hits] == [NOTES[0]]
    (note,) = result.notes
    assert str(tmp_path) in note


def test_confidence_compares_queries(memory):
    memory.record([step(note) for note in NOTES])
    exact, loose = (
        memory.recall(query, project="shop").hits[0].confidence
        for query in ("alembic schema migrations", "wiki backup rotation quota")
    )
    assert 1 >= exact > 0.75 > loose > 0
