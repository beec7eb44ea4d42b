import ctypes
import gzip
import json
import os
import random
import resource
import shutil
import sys
from datetime import timedelta

import pytest

from tests.support import day, erasure, step
from yesterlog.api import Memory, StorageError
from yesterlog.events.log import schema


def steps_file(path, count, start=0):
    lines = (
        json.dumps(step(f"zebra {n} " + "word " * 400, ref=str(n))) for n in range(start, count)
    )
    path.write_text("\n".join(lines) + "\n")
    return path


def test_a_full_disk_is_reported_and_loses_nothing(program, cli, tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    cli.json("import", steps_file(tmp_path / "first.jsonl", 10))
    more = steps_file(tmp_path / "more.jsonl", 2000, start=10)
    outcome = program("import", more, preexec_fn=little_room, text=True)
    assert outcome.returncode == 1
    assert "cannot use the home" in outcome.stderr and "Traceback" not in outcome.stderr
    assert cli.json("verify")["events"] >= 10
    cli.json("import", more)
    assert cli.json("verify")["events"] == 2000


def obey_permissions():
    """Root ignores them, unless it gives up CAP_DAC_OVERRIDE."""
    if os.geteuid() == 0 and sys.platform == "linux":
        drop_from_bounding_set, dac_override = 24, 1
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, dac_override) == 0


def test_a_read_only_home_answers_and_refuses_writes(program, home):
    with Memory.open(home) as memory:
        memory.record([step("the zebra migration")])
        memory.catch_up()
    for path in [home, *home.rglob("*")]:
        path.chmod(0o500 if path.is_dir() else 0o400)
    options = {"preexec_fn": obey_permissions, "text": True}
    assert "zebra migration" in program("recall", "zebra", "--project=shop", **options).stdout
    outcome = program("remember", "more", "--project=shop", **options)
    assert outcome.returncode == 1 and "readonly" in outcome.stderr
    assert len(outcome.stderr.splitlines()) == 1


@pytest.fixture
def texts(home):
    rng = random.Random(3)
    texts = [f"step {n} " + "word " * rng.choice([1, 50, 900, 5000]) for n in range(300)]
    with Memory.open(home) as memory:
        ids = memory.record(map(step, texts))
        memory._home.recorder.append([erasure(ids[0])])
    return texts[1:]


def overwrite(path, offset, size):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xa5" * size)


@pytest.mark.parametrize("damage", ["header", "middle", "end"])
def test_a_damaged_log_is_reported_left_alone_and_salvaged(home, texts, cli, tmp_path, damage):
    log, size = home / "log.db", (home / "log.db").stat().st_size
    if damage == "end":
        os.truncate(log, size - 10 * 4096)
    else:
        overwrite(
            log,
            0 if damage == "header" else size // 8192 * 4096,
            4096 * 8 if damage == "middle" else 100,
        )
    before = log.read_bytes()
    outcome = cli("verify")
    assert outcome.status == 1 and "salvage" in outcome.err
    report = cli.json("salvage", tmp_path / "new")
    assert log.read_bytes() == before
    with Memory.open(tmp_path / "new") as memory:
        saved = [entry.text for entry in memory.thread("s1")]
        assert memory.verify().ok
    assert saved == [text for text in texts if text in saved]
    assert len(saved) == len(texts) if damage == "header" else 270 < len(saved) < len(texts)
    assert (report["lost"] > 0) == (damage == "middle") or damage == "end"


def test_salvage_reads_what_is_only_in_the_wal(memory, home, tmp_path):
    memory.record([step("only in the WAL")])
    copy = shutil.copytree(home, tmp_path / "copy")
    overwrite(copy / "log.db", 0, 100)
    with Memory.open(tmp_path / "new") as new:
        assert new.salvage(copy).recovered == 1
        assert new.thread("s1")[0].text == "only in the WAL"


def test_what_is_said_after_the_clock_steps_back_is_still_the_newer(home):
    for now, text in [(day(1), "CACHE_TTL=60"), (day(1) - timedelta(hours=3), "CACHE_TTL=300")]:
        with Memory.open(home, clock=lambda now=now: now) as memory:
            memory.record([step(text)])
            memory.remember(text, project="shop")
            memory.dream(project="shop")
            current = memory.memories(project="shop")
            said = [entry.text for entry in memory.thread("s1")]
            assert memory.verify().ok
    assert [m.text for m in current] == ["CACHE_TTL=300"]
    assert said == ["CACHE_TTL=60", "CACHE_TTL=300"]


def test_an_open_older_release_stops_writing_once_the_log_is_migrated(memory, home, monkeypatch):
    memory.record([step("before")])
    with monkeypatch.context() as newer_release:
        later = [*schema.MIGRATIONS, lambda db: db.execute("CREATE TABLE later(x)")]
        newer_release.setattr(schema, "MIGRATIONS", later)
        with Memory.open(home) as migrated:
            assert migrated.thread("s1")[0].text == "before"
    with pytest.raises(StorageError, match="Upgrade"):
        memory.record([step("after")])


LIMITS = {
    "line": lambda: b'{"role":"user","text":"' + b"a" * 200 * 2**20 + b'"}',
    "nest": lambda: (
        b'{"role":"tool","text":"","tool":{"name":"t","input":'
        + b"[" * 10**6
        + b"]" * 10**6
        + b"}}"
    ),
    "characters": lambda: json.dumps(step("x", session="s" * 10**6)).encode(),
}


@pytest.mark.slow
@pytest.mark.parametrize("limit", LIMITS)
def test_input_past_a_limit_is_refused_under_a_memory_cap(program, tmp_path, limit, monkeypatch):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20, 400 * 2**20))

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    good = json.dumps(step("fine")).encode()
    path = tmp_path / "steps.jsonl.gz"
    path.write_bytes(gzip.compress(b"\n".join([good, LIMITS[limit](), good]), 1))
    outcome = program("import", path, "--json", preexec_fn=cap, text=True)
    assert json.loads(outcome.stdout) == {"appended": 2, "duplicates": 0, "skipped": 1}
    assert ":2" in outcome.stderr and limit in outcome.stderr
