"""Searches a home's files, byte by byte, for text that should be gone.

It runs in a process of its own, because closing a database file would drop our SQLite locks on it.
"""

import json
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

_CHUNK = 16 * 2**20
# SQLite spreads a long text over pages, so it is sought in pieces.
_PIECE_CHARS = 1000
_FEW = 50


def files_holding(folder: Path, texts: Collection[str]) -> list[str]:
    if not texts:
        return []
    command = [sys.executable, "-I", __file__, str(folder)]
    result = subprocess.run(
        command, input=json.dumps(list(texts)), stdout=subprocess.PIPE, text=True, check=True
    )
    return list(json.loads(result.stdout))


def _holds(path: Path, needles: list[bytes]) -> bool:
    overlap, tail = max(map(len, needles)), b""
    try:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                window = tail + chunk.lower()
                if any(needle in window for needle in _possible(needles, window)):
                    return True
                tail = window[-overlap:]
    except FileNotFoundError:
        pass
    return False


def _possible(needles: list[bytes], window: bytes) -> list[bytes]:
    """A whole session is thousands of texts. Most have a word that the file lacks."""
    if len(needles) <= _FEW:
        return needles
    words = set(window.split())
    return [needle for needle in needles if words.issuperset(needle.split()[1:-1])]


def _pieces(text: str) -> list[str]:
    starts = range(0, len(text) - _PIECE_CHARS, _PIECE_CHARS)
    return [*(text[start : start + _PIECE_CHARS] for start in starts), text[-_PIECE_CHARS:]]


def _main() -> None:
    texts = [piece for text in json.load(sys.stdin) for piece in _pieces(text)]
    forms = {form for text in texts for form in (text, json.dumps(text, ensure_ascii=False)[1:-1])}
    needles = list({form.encode(errors="replace").lower() for form in forms})
    files = sorted(path for path in Path(sys.argv[1]).rglob("*") if path.is_file())
    json.dump([str(path) for path in files if _holds(path, needles)], sys.stdout)


if __name__ == "__main__":
    _main()
