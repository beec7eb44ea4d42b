import subprocess
import sys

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
