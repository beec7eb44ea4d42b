"""MemPalace, a peer from PyPI, in a virtual environment and a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from evals import files
from evals.model import Benchmark, EvalError, History, Search, opaque
from evals.systems.documents import item_of, text_of

PINS = (
    "mempalace==3.11.0",
    "chromadb==1.5.9",
    "numpy==2.4.6",
    "onnxruntime==1.32.0",
    "tokenizers==0.23.3",  # Chroma calls a method that 1.0 removed
)
_MODEL = "Xenova/all-MiniLM-L6-v2"
_MODEL_FILES = (
    "config.json",
    "onnx/model.onnx",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
)
_WORKER = Path(__file__).with_name("mempalace_worker.py")
_TURNS_PER_SESSION = 10


@dataclass
class Palace:
    """An open palace. Times are taken inside its process; the first includes loading the model."""

    process: subprocess.Popen[str]
    log: Path
    write_seconds: list[float] = field(default_factory=list)
    search_seconds: list[float] = field(default_factory=list)

    def write(self, text: str) -> str:
        """File a text and return the id under which searches find it."""
        reply = self._ask({"write": text})
        self.write_seconds.append(reply["seconds"])
        return str(reply["drawer_id"])

    def search(self, text: str, limit: int) -> list[str]:
        reply = self._ask({"search": text, "limit": limit})
        self.search_seconds.append(reply["seconds"])
        return [hit["drawer_id"] for hit in reply["results"]]

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            raise EvalError(f"MemPalace stopped:\n{self.log.read_text()[-2000:]}")
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            raise EvalError(f"MemPalace failed: {reply['error']}")
        return reply


@contextmanager
def empty_palace() -> Iterator[Palace]:
    python, model_cache = _installed()
    with tempfile.TemporaryDirectory(prefix="yesterlog-evals-") as folder:
        home = Path(folder)
        (home / ".cache").symlink_to(model_cache)
        log = home / "stderr.txt"
        environment = {
            "HOME": folder,
            "PATH": os.defpath,
            "ANONYMIZED_TELEMETRY": "False",
            "HF_HUB_OFFLINE": "1",
        }
        with (
            log.open("w") as errors,
            # Isolated mode, or this module would be imported in place of the package.
            subprocess.Popen(
                [python, "-I", _WORKER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                env=environment,
                cwd=home,
            ) as process,
        ):
            yield Palace(process, log)


@contextmanager
def mempalace(history: History, benchmark: Benchmark) -> Iterator[Search]:
    limit = benchmark.depth * (_TURNS_PER_SESSION if benchmark.unit == "session" else 1)
    with empty_palace() as palace:
        items: dict[str, str] = {}
        for turn in history.turns:
            items.setdefault(palace.write(text_of(turn)), item_of(turn, benchmark.unit))

        def search(text: str, now: datetime) -> list[str]:
            found = dict.fromkeys(items[drawer] for drawer in palace.search(text, limit))
            return list(found)[: benchmark.depth]

        yield search


def _installed() -> tuple[Path, Path]:
    """The environment's Python, and a `~/.cache` that holds the model. Both are made once."""
    folder = files.CACHE / f"mempalace-{opaque(PINS, sys.version_info[:2])}"
    python, model_cache, ready = folder / "bin" / "python", folder / "cache", folder / "ready"
    if not ready.exists():
        print(f"Installing {PINS[0]} into {folder}", file=sys.stderr)
        try:
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            install = [str(python), "-m", "pip", "install", "--quiet", "--no-compile", *PINS]
            subprocess.run(install, check=True, stdout=sys.__stderr__)
        except subprocess.CalledProcessError as error:
            raise EvalError(f"could not install MemPalace: {error}") from error
        _fetch_model(model_cache / "chroma" / "onnx_models" / "all-MiniLM-L6-v2" / "onnx")
        ready.touch()
    return python, model_cache


def _fetch_model(folder: Path) -> None:
    """Put MiniLM where Chroma looks for it, so that the peer itself needs no network."""
    from huggingface_hub import hf_hub_download

    folder.mkdir(parents=True)
    for name in _MODEL_FILES:
        shutil.copyfile(hf_hub_download(_MODEL, name), folder / Path(name).name)
