"""What a command imports is most of its time."""

import os
import subprocess
import sys

import pytest

from tests.support import step
from yesterlog.api import Settings

NOTES = ["The car would not start this morning.", "round_cents rounds invoices to the cent."]
PROBE = """
import sys
from yesterlog.api.cli.main import main
main(sys.argv[1:])
print(*sys.modules, file=sys.stderr)
"""


@pytest.fixture
def recall(embedding_memory):
    embedding_memory.record(map(step, NOTES))
    embedding_memory.catch_up()
    settings = {"YESTERLOG_HOME": embedding_memory.home, "YESTERLOG_EMBEDDER": Settings().embedder}

    def run(query):
        command = [sys.executable, "-c", PROBE, "recall", "--project", "shop", query]
        done = subprocess.run(
            command, env=os.environ | settings, capture_output=True, text=True, check=True
        )
        return done.stdout, set(done.stderr.split())

    return run


def test_a_question_loads_the_model_but_no_hub_client_or_other_operation(recall):
    shown, loaded = recall("automobile engine trouble")
    assert NOTES[0] in shown and "onnxruntime" in loaded
    unneeded = {"httpx", "huggingface_hub.file_download", "yesterlog.api.operations.why"}
    assert loaded & unneeded == set()


def test_an_identifier_that_the_history_holds_loads_no_model(recall):
    shown, loaded = recall("round_cents")
    assert NOTES[1] in shown and "onnxruntime" not in loaded


@pytest.mark.parametrize(
    ("query", "by_meaning"),
    [("round_cents", False), ("roundInvoiceAmount", True), ("invoices", True)],
)
def test_a_plain_word_or_an_unknown_identifier_is_sought_by_meaning(
    embedding_memory, query, by_meaning
):
    embedding_memory.record(map(step, NOTES))
    embedding_memory.catch_up()
    found = embedding_memory.recall(query, project="shop", explain=True)
    assert found.hits[0].text == NOTES[1]
    assert ("vectors" in found.explanation.candidates) == by_meaning
