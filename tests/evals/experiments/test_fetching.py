"""Against a mirror on loopback."""

import functools
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evals.benchmarks.swe_contextbench import transcripts_in
from evals.experiments.fetching import SOURCES
from evals.experiments.grid import SUITES
from tests.evals.datasets import ISSUES, curriculum, write


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, target):
        target.write(source.read()[: self.server.most_bytes])


@pytest.fixture
def mirror(tmp_path):
    handler = functools.partial(Handler, directory=tmp_path / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.most_bytes = None
        server.option = "--mirror", f"http://127.0.0.1:{server.server_port}"
        server.path_of = lambda file: tmp_path / "mirror" / file.url.partition("://")[2]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_every_benchmark_has_a_source():
    assert SOURCES.keys() == SUITES.keys()


def test_a_file_is_fetched_whole_or_not_at_all_and_only_once(lab, mirror, tmp_path):
    folder = tmp_path / "got" / "swe-bench-cl"
    command = "fetch", "swe-bench-cl", "--data", folder.parent, *mirror.option
    assert "404" in lab.evals(*command).err

    write(mirror.path_of(*SOURCES["swe-bench-cl"].files), curriculum())
    mirror.most_bytes = 50
    assert "only 50 of" in lab.evals(*command).err
    assert list(folder.iterdir()) == []

    mirror.most_bytes = None
    assert "licence: MIT" in lab.evals(*command).err
    (series,) = SUITES["swe-bench-cl"].load(folder)
    assert [issue.id for issue in series.issues] == list(ISSUES)
    assert lab.evals(*command) == (0, f"{folder}\n", "")


def test_a_file_with_another_hash_is_refused(lab, mirror, cache):
    write(mirror.path_of(*SOURCES["locomo"].files), [])
    outcome = lab.evals("fetch", "locomo", *mirror.option)
    assert outcome.status == 1 and "SHA-256" in outcome.err
    assert list((cache / "data" / "locomo").iterdir()) == []


def test_only_the_transcripts_are_taken_from_an_archive(lab, mirror, cache):
    *tables, archive = map(mirror.path_of, SOURCES["swe-contextbench"].files)
    for path in [*tables, archive]:
        write(path, [])
    write(lab.data / "swe-contextbench" / "cases" / "other.jsonl", [])
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(lab.data / "swe-contextbench", "SWEContextBench-main")
    assert lab.evals("fetch", "swe-contextbench", *mirror.option).status == 0
    assert [p.name for p in transcripts_in(cache)] == [p.name for p in transcripts_in(lab.data)]
