"""Finding and reading a benchmark's files, as published or compressed."""

import importlib
import lzma
import tarfile
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import msgspec

from evals.model import EvalError, opaque

CACHE = Path(__file__).resolve().parent.parent / ".cache" / "evals"
_TABLES = (".json", ".jsonl", ".json.xz", ".jsonl.xz", ".parquet")
_SEARCH_DEPTH = 3


def matches(data: Path, pattern: str) -> Iterator[Path]:
    """Paths at or under `data` whose lower-case name fits the pattern, nearest first."""
    if not data.exists():
        raise EvalError(f"{data} does not exist")
    levels = (sorted(data.glob("/".join("*" * depth))) for depth in range(1, _SEARCH_DEPTH + 1))
    for level in ([data], *levels):
        yield from (path for path in level if fnmatch(path.name.lower(), pattern))


def read_table(data: Path, pattern: str) -> list[dict[str, Any]]:
    """The rows of the nearest table with such a name."""
    for path in matches(data, pattern):
        if path.is_file() and path.name.endswith(_TABLES):
            return read_rows(path)
    raise EvalError(f"found no {pattern} ({', '.join(_TABLES)}) under {data}")


def read_rows(path: Path) -> list[dict[str, Any]]:
    """A JSON array, JSON Lines or Parquet."""
    try:
        if path.suffix == ".parquet":
            return _read_parquet(path)
        content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        if content[:100].lstrip().startswith(b"["):
            return msgspec.json.decode(content, type=list[dict[str, Any]])
        return msgspec.json.Decoder(dict[str, Any]).decode_lines(content)
    except (OSError, ValueError, lzma.LZMAError, msgspec.DecodeError) as error:
        raise EvalError(f"cannot read {path}: {error}") from error


def _read_parquet(path: Path) -> list[dict[str, Any]]:
    try:
        parquet = importlib.import_module("pyarrow.parquet")
    except ImportError as error:
        raise EvalError(f"reading {path} needs pyarrow: pip install pyarrow") from error
    rows: list[dict[str, Any]] = parquet.read_table(path).to_pylist()
    return rows


def unpacked(archive: Path) -> Path:
    """A cached folder with the archive's regular files, side by side."""
    status = archive.stat()
    folder = CACHE / "unpacked" / opaque(archive.name, status.st_size, status.st_mtime_ns)
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Path(scratch) / "files"
        partial.mkdir()
        try:
            with tarfile.open(archive) as tar:
                for member in tar:
                    if member.isfile() and (content := tar.extractfile(member)):
                        (partial / Path(member.name).name).write_bytes(content.read())
        except (tarfile.TarError, lzma.LZMAError, EOFError) as error:
            raise EvalError(f"cannot unpack {archive}: {error}") from error
        if not folder.exists():  # another run may have been quicker
            partial.rename(folder)
    return folder
