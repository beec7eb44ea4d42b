"""A local ONNX sentence-embedding model, from Hugging Face or from a folder."""

import hashlib
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yesterlog.events.errors import YesterlogError
from yesterlog.projections.vector.alongside import alongside

# The length that small sentence models are trained on. Lexical search covers the rest.
MAX_TOKENS = 128
MAX_CHARS = 8 * MAX_TOKENS
_MODEL_FILES = (
    "onnx/model_quantized.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
_TOKENIZER_FILE = "tokenizer.json"
# The ranking's weights were fitted to these very files.
_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
_HUB_NAME = re.compile(r"([\w.-]{1,96}/)?[\w.-]{1,96}", re.ASCII)
_SECONDS_FOR_THE_HUB = 10


class ModelMissing(YesterlogError):
    """The message says, in one line, why there is no model."""


class Embedder:
    def __init__(self, source: str, *, download: bool) -> None:
        model, tokenizer_file = _locate(source, download)
        # Or the runtime would keep a device id and report its use to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        tokenizer = alongside(partial(_load_tokenizer, tokenizer_file))
        fingerprint = alongside(partial(_fingerprint, model, tokenizer_file))
        try:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            options.log_severity_level = 4
            self._session = onnxruntime.InferenceSession(
                str(model), options, providers=["CPUExecutionProvider"]
            )
            self._tokenizer = tokenizer.result()
            self._inputs = [item.name for item in self._session.get_inputs()]
            self.dimensions = len(self.embed("probe"))
        except Exception as error:  # onnxruntime's errors share no narrower base
            reason = str(error).partition("\n")[0]
            raise ModelMissing(f"the embedding model {source} does not load ({reason})") from error
        self.fingerprint = fingerprint.result()

    def embed(self, text: str) -> NDArray[np.int8]:
        """The text's direction, scaled to fill a byte per dimension.

        One text at a time is as fast as a batch, needs far less memory, and keeps a quantised
        model's result independent of the other texts.
        """
        ids = np.array([self._tokenizer.encode(text[:MAX_CHARS]).ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        vector = output.mean(axis=0) if output.ndim == 2 else output
        # sqlite-vec packs bits by the byte.
        vector = np.pad(vector, (0, -len(vector) % 8))
        return np.asarray(np.rint(vector * 127 / (np.abs(vector).max() or 1)), dtype=np.int8)


def _load_tokenizer(file: Path) -> Any:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(file)
    tokenizer.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
    tokenizer.padding = None
    return tokenizer.compile()


def _locate(source: str, download: bool) -> tuple[Path, Path]:
    folder = Path(os.path.expanduser(source))
    if not folder.is_absolute() and not source.startswith("."):
        return _from_hub(source, download)
    if files := _files_in(folder):
        return files
    raise ModelMissing(f"the embedding model's folder {source} lacks model.onnx or tokenizer.json")


def _files_in(folder: Path) -> tuple[Path, Path] | None:
    model = next((folder / name for name in _MODEL_FILES if (folder / name).is_file()), None)
    tokenizer = folder / _TOKENIZER_FILE
    return (model, tokenizer) if model and tokenizer.is_file() else None


def _from_hub(name: str, download: bool) -> tuple[Path, Path]:
    if not _HUB_NAME.fullmatch(name):
        raise ModelMissing(f"the embedder {name!r} is neither a model's name nor a path")
    # A home whose vectors came from the main branch keeps that model, and so its vectors.
    if files := _cached(name, _REVISIONS.get(name)) or _cached(name, "main"):
        return files
    if not download:
        raise ModelMissing(f"the embedding model {name} is not here yet (run `yesterlog embed`)")
    return _download(name, _REVISIONS.get(name))


def _cached(name: str, revision: str | None) -> tuple[Path, Path] | None:
    """Follows the cache's documented layout: the hub's client is slower to import than a search."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    revision = revision or "main"
    if (branch := folder / "refs" / revision).is_file():
        revision = branch.read_text().strip()
    return _files_in(folder / "snapshots" / revision)


def _download(name: str, revision: str | None) -> tuple[Path, Path]:
    import logging

    from huggingface_hub import hf_hub_download, model_info

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        # Unlike a download, the listing is not retried, so being offline shows at once.
        listing = model_info(name, revision=revision, timeout=_SECONDS_FOR_THE_HUB)
        files = {file.rfilename for file in listing.siblings or ()}
        if model := next((file for file in _MODEL_FILES if file in files), None):
            fetch = partial(hf_hub_download, name, revision=revision)
            return Path(fetch(model)), Path(fetch(_TOKENIZER_FILE))
    except Exception as error:  # the hub's, its HTTP client's and the disk's
        raise ModelMissing(
            f"the embedding model {name} could not be downloaded ({type(error).__name__})"
        ) from error
    raise ModelMissing(f"the embedding model {name} has no ONNX file")


def _fingerprint(*files: Path) -> str:
    """Names a model by its content, so that a changed file never passes for the old one."""
    digest = hashlib.sha256(str(MAX_TOKENS).encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
