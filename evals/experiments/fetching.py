"""Downloading the benchmarks' official files."""

import hashlib
import http.client
import shutil
import tarfile
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from evals.model import EvalError

_HUB = "https://huggingface.co/datasets"
_RAW = "https://raw.githubusercontent.com"
_LONGMEMEVAL = f"{_HUB}/xiaowu0162/longmemeval-cleaned/resolve/main"
_AGENT_BENCH = f"{_HUB}/ai-hyz/MemoryAgentBench/resolve/main"
_SWE_CONTEXT = f"{_HUB}/jiayuanz3/SWEContextBench/resolve/main/data/SWEContextBench"
_SECONDS = 60


class File(NamedTuple):
    url: str
    sha256: str = ""
    """The start of its hash, where that is known."""
    member: str | None = None
    """For an archive: the one folder to take from it."""


class Source(NamedTuple):
    folder: str
    licence: str
    files: tuple[File, ...]


def _split(name: str) -> File:
    return File(f"{_AGENT_BENCH}/data/{name}-00000-of-00001.parquet")


_FACTS = Source("memoryagentbench", "MIT", (_split("Conflict_Resolution"),))
SOURCES = {
    "longmemeval-s": Source(
        "longmemeval", "MIT", (File(f"{_LONGMEMEVAL}/longmemeval_s_cleaned.json"),)
    ),
    "longmemeval-m": Source(
        "longmemeval", "MIT", (File(f"{_LONGMEMEVAL}/longmemeval_m_cleaned.json"),)
    ),
    "locomo": Source(
        "locomo",
        "CC BY-NC 4.0, not for commercial use",
        (File(f"{_RAW}/snap-research/locomo/main/data/locomo10.json", "79fa87e9"),),
    ),
    "memoryagentbench": _FACTS._replace(
        files=(
            *_FACTS.files,
            *map(_split, ("Accurate_Retrieval", "Test_Time_Learning", "Long_Range_Understanding")),
            File(f"{_AGENT_BENCH}/entity2id.json"),
        )
    ),
    "factconsolidation": _FACTS,
    "factconsolidation-multihop": _FACTS,
    "swe-bench-cl": Source(
        "swe-bench-cl",
        "MIT; issues and patches are their projects'",
        (File(f"{_RAW}/thomasjoshi/agents-never-forget/main/data/SWE-Bench-CL-Curriculum.json"),),
    ),
    "swe-contextbench": Source(
        "swe-contextbench",
        "see the data set's card; the repository has no licence file",
        (
            File(f"{_SWE_CONTEXT}_Relationship.parquet"),
            File(f"{_SWE_CONTEXT}_Related_Lite.parquet"),
            File(f"{_SWE_CONTEXT}_Lite_Experience.parquet"),
            File(
                "https://github.com/jiayuanz3/SWEContextBench/archive/"
                "31bb04155f52b184bf31b220e3cff0607ac9c953.tar.gz",
                member="lite_past_experience",
            ),
        ),
    ),
    "contextbench": Source(
        "contextbench",
        "Apache-2.0",
        (
            File(
                f"{_HUB}/Contextbench/ContextBench/resolve/c2855792b006af41c67202d33883fb9d46362853"
                "/data/contextbench_verified.parquet",
                "e9dcfd504cbfb849ac815a79040c793d0d92f94eecc9b5a4ee3e1445a2f8a791",
            ),
        ),
    ),
}


def fetch(
    benchmark: str, data: Path, progress: Callable[[str], None], mirror: str | None = None
) -> Path:
    """Get what is not there yet, and return its folder. A `mirror` serves `MIRROR/HOST/PATH`."""
    source = SOURCES[benchmark]
    folder = data / source.folder
    for file in source.files:
        target = folder / (file.member or file.url.rpartition("/")[2])
        if target.exists():
            continue
        url = f"{mirror.rstrip('/')}/{file.url.partition('://')[2]}" if mirror else file.url
        progress(f"Fetching {url} (licence: {source.licence})")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Nothing takes its real name until it is whole.
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
                got = _download(url, file.sha256, Path(scratch) / "download")
                (_transcripts(got, file.member) if file.member else got).rename(target)
        except (
            OSError,
            EOFError,
            ValueError,
            http.client.HTTPException,
            tarfile.TarError,
        ) as error:
            raise EvalError(f"cannot fetch {url}: {error}") from error
    return folder


def _download(url: str, sha256: str, path: Path) -> Path:
    with urllib.request.urlopen(url, timeout=_SECONDS) as response, path.open("w+b") as file:
        shutil.copyfileobj(response, file)
        if (promised := response.headers["Content-Length"]) and file.tell() != int(promised):
            raise ValueError(f"only {file.tell():,} of {int(promised):,} bytes arrived")
        if response.headers.get_content_type() == "text/html":
            raise ValueError("the server sent a web page")
        file.seek(0)
        if not hashlib.file_digest(file, "sha256").hexdigest().startswith(sha256):
            raise ValueError(f"its SHA-256 does not start with {sha256}")
    return path


def _transcripts(archive: Path, wanted: str) -> Path:
    """The folder's JSON Lines files, side by side, whatever paths the archive gives them."""
    folder = archive.with_name(wanted)
    folder.mkdir()
    with tarfile.open(archive) as tar:
        for member in tar:
            path = Path(member.name)
            inside = wanted in str(path.parent).lower().replace(" ", "_")
            if inside and path.suffix == ".jsonl" and member.isfile():
                content = tar.extractfile(member)
                (folder / path.name).write_bytes(content.read() if content else b"")
    if not any(folder.iterdir()):
        raise ValueError(f"it holds no {wanted}")
    return folder
