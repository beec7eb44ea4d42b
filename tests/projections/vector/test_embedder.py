import socket
import subprocess
import sys

from yesterlog.api import Settings
from yesterlog.projections.vector import embedder

LOAD = """
from yesterlog.api.settings import Settings
from yesterlog.projections.vector.embedder import Embedder
Embedder(Settings().embedder, download=True)
"""


def test_the_runtime_keeps_no_device_id_for_its_telemetry(scratch_user, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "CI"):
        monkeypatch.delenv(name, raising=False)
    subprocess.run([sys.executable, "-c", LOAD], check=True, timeout=300)
    assert list(scratch_user.rglob(".onnxruntime")) == []


def test_a_hub_that_says_nothing_is_given_up_on_and_was_asked_for_one_commit(tmp_path, monkeypatch):
    impatient = f"import {embedder.__name__} as e; e._SECONDS_FOR_THE_HUB = 0.2\n{LOAD}"
    with socket.create_server(("127.0.0.1", 0)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        done = subprocess.run([sys.executable, "-c", impatient], capture_output=True, timeout=60)
        assert b"could not be downloaded (ReadTimeout)" in done.stderr
        with hub.accept()[0] as asker:
            assert embedder._REVISIONS[Settings().embedder].encode() in asker.recv(4096)


def test_a_model_that_came_from_the_main_branch_stays_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    model = tmp_path / f"models--{Settings().embedder.replace('/', '--')}"
    files = [model / "snapshots" / ("a" * 40) / name for name in ("model.onnx", "tokenizer.json")]
    for path in (*files, model / "refs/main"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("a" * 40)
    assert list(embedder._locate(Settings().embedder, download=False)) == files
