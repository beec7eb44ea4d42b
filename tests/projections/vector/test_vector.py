import json
import shutil
import socket
import sys

import apsw
import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from tests.support import day, erasure, step
from yesterlog.api import Memory, Settings
from yesterlog.api.cli.health import check_home
from yesterlog.projections.vector import bit_scan
from yesterlog.projections.vector import projection as vector

NOTES = ["The car would not start this morning.", "Invoices are rounded to the cent."]
PARAPHRASE = "automobile engine trouble"
LONG_REPLY = f"{NOTES[1]} " * 60 + "The car would not start, as its motor had stalled. " * 12


def nearest(memory, query, k=5, project="shop", eligible=None):
    generation = memory._home.projections.get("vector")
    vectors = memory._home.projections.vectors
    return vectors.nearest(generation, vectors.query(query), [project], k, eligible).tolist()


def lag(memory):
    return memory.status().projections["vector"].lag


@pytest.fixture
def other_model(tmp_path):
    """The same weights behind a reversed vocabulary: the same size, but another vector space."""
    name, folder = Settings().embedder, tmp_path / "model"
    folder.mkdir()
    shutil.copy(hf_hub_download(name, "onnx/model_quantized.onnx"), folder / "model.onnx")
    with open(hf_hub_download(name, "tokenizer.json")) as file:
        tokenizer = json.load(file)
    vocabulary = tokenizer["model"]["vocab"]
    last = len(vocabulary) + 1999
    vocabulary.update({word: last - id for word, id in vocabulary.items() if id >= 2000})
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return Settings(embedder=str(folder))


def test_a_paraphrase_finds_its_note(embedding_memory):
    embedding_memory.record(map(step, NOTES))
    embedding_memory.catch_up()
    assert embedding_memory.recall(PARAPHRASE, project="shop").hits[0].text == NOTES[0]


def test_raw_output_is_not_embedded_but_its_error_lines_are(embedding_memory):
    failed = {"name": "Bash", "exit_code": 1}
    embedding_memory.record(
        [
            step("total 12\nREADME.md", role="tool", tool={"name": "Bash", "exit_code": 0}),
            step("noise\nConnectionError: database refused", role="tool", tool=failed),
        ]
    )
    assert embedding_memory.embed().embedded == 1
    assert nearest(embedding_memory, "cannot reach the db") == [2]


def test_the_newest_are_embedded_first(embedding_memory):
    embedding_memory.record([step(f"note {n}", at=day(-n)) for n in range(70)])
    result = embedding_memory.embed(seconds=0)
    assert (result.embedded, result.remaining, lag(embedding_memory)) == (64, 6, 6)
    assert sorted(nearest(embedding_memory, "note", k=100)) == list(range(1, 65))


def test_prompts_and_the_openings_of_replies_are_embedded_before_newer_narration(embedding_memory):
    narration = [step(f"Let me check {n}.", role="assistant", at=day(1)) for n in range(64)]
    old = [step("Tidy the garage.", at=day(0)), step(LONG_REPLY, role="assistant", at=day(0))]
    embedding_memory.record([*narration, *old])
    result = embedding_memory.embed(seconds=0)
    assert result.remaining == result.total - 64 > 2
    assert nearest(embedding_memory, PARAPHRASE, k=1) == [66]
    assert nearest(embedding_memory, "Tidy the garage.", k=1) == [65]


@pytest.mark.parametrize("in_memory_from", [0, 10_000])
def test_a_late_passage_is_found_shown_and_erased(embedding_memory, monkeypatch, in_memory_from):
    monkeypatch.setattr(bit_scan, "IN_MEMORY_FROM", in_memory_from)
    _, id = embedding_memory.record([step(NOTES[1]), step(LONG_REPLY, role="assistant")])
    embedding_memory.catch_up()
    hit = embedding_memory.recall(PARAPHRASE, project="shop").hits[0]
    assert hit.cut and "The car" in hit.text[hit.match_start :][:280]
    assert nearest(embedding_memory, PARAPHRASE, eligible=np.array([2])) == [2]
    embedding_memory._home.recorder.append([erasure(id)])
    assert nearest(embedding_memory, PARAPHRASE) == [1]
    assert embedding_memory.embed().total == 1


@pytest.mark.parametrize("in_memory_from", [0, 10_000])
def test_filters_apply_before_the_cut(embedding_memory, monkeypatch, in_memory_from):
    monkeypatch.setattr(bit_scan, "IN_MEMORY_FROM", in_memory_from)
    closer = [step(PARAPHRASE, project=project) for project in ("shop", "other") * 500]
    *_, erased = embedding_memory.record([*closer, step(NOTES[0]), step(NOTES[0], project="tiny")])
    embedding_memory.embed()
    assert nearest(embedding_memory, PARAPHRASE, eligible=np.array([1001])) == [1001]
    assert nearest(embedding_memory, PARAPHRASE, project="tiny") == [1002]
    embedding_memory._home.recorder.append([erasure(erased, project="tiny")])
    assert nearest(embedding_memory, PARAPHRASE, project="tiny") == []


def test_another_model_never_meets_the_old_vectors(home, other_model):
    with Memory.open(home, settings=Settings()) as memory:
        memory.record([step(f"note {n}", at=day(n)) for n in range(70)])
        memory.record([step(NOTES[0], at=day(-1))])
        memory.catch_up()
        assert nearest(memory, PARAPHRASE, k=1) == [71]
    with Memory.open(home, settings=other_model) as memory:
        assert (nearest(memory, PARAPHRASE), lag(memory)) == ([], 71)
        assert memory.recall("car", project="shop").hits[0].text == NOTES[0]
        memory.embed(seconds=0)
        assert 71 not in nearest(memory, PARAPHRASE, k=100)
    with Memory.open(home, settings=other_model) as memory:
        assert memory.embed().embedded == 7
        generation = memory._home.projections.get("vector")
        vectors = memory._home.projections.vectors
        (similarity,) = vectors.closeness(generation, vectors.query(NOTES[0]), [71]).similarity
        assert similarity == pytest.approx(1)


def test_with_no_model_and_no_network_words_still_work(program, monkeypatch, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
        monkeypatch.delenv("YESTERLOG_EMBEDDER")
        imported = program("import", "-", "--json", input=json.dumps(step(NOTES[0])), text=True)
        recalled = program("recall", "car", "--project", "shop", text=True)
    assert NOTES[0] in recalled.stdout
    for outcome in (imported, recalled):
        assert outcome.returncode == 0
        (line,) = outcome.stderr.splitlines()
        assert Settings().embedder in line


def test_without_the_runtime_words_still_work_and_one_line_says_so(cli, memory, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.delenv("YESTERLOG_EMBEDDER")
    memory.record(map(step, NOTES))
    found = cli("recall", "car", "--project", "shop")
    assert found.status == 0 and NOTES[0] in found.out
    (line,) = found.err.splitlines()
    assert line.startswith("Searching by words only: onnxruntime is not installed")
    assert cli("dream", "--project", "shop").status == cli("verify").status == 0
    (finding,) = (d for d in check_home(memory.home, "shop") if d.subject == "embedding model")
    assert finding.status == "warning"


def test_without_the_extension_words_still_work(embedding_memory, monkeypatch):
    def refuse(db):
        raise apsw.ExtensionLoadingError("not authorized")

    monkeypatch.setattr(vector, "load_sqlite_vec", refuse)
    embedding_memory.record(map(step, NOTES))
    embedding_memory.catch_up()
    result = embedding_memory.recall("car", project="shop")
    assert result.hits[0].text == NOTES[0]
    assert "sqlite-vec" in result.notes[0]
