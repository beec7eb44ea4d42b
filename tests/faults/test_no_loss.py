"""No command destroys or hides what the user had."""

import json
import os
import resource
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import day, step
from yesterlog.api import InvalidInput, Memory
from yesterlog.events import database
from yesterlog.events.kafka.connection import Connection
from yesterlog.processors.relay.membership import Membership, save_memberships

NOTE = "The API listens on port 8080."


@pytest.fixture
def filled(home):
    with Memory.open(home) as memory:
        memory.remember(NOTE, project="shop")
        memory.record([step(f"step number {n}.") for n in range(900)])
        memory.catch_up()
        memory.memories(project="shop")
    return home


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def alter(home, old, new):
    data = (home / "log.db").read_bytes()
    assert old in data and len(old) == len(new)
    (home / "log.db").write_bytes(data.replace(old, new))


@pytest.mark.parametrize("format", ["events", "chat", "letta"])
def test_an_export_of_nothing_leaves_the_last_one(filled, cli, tmp_path, format):
    command = ("export", "--format", format, "-o", tmp_path / "out")
    cli.json(*command)
    before = contents(tmp_path)
    outcome = cli(*command, "--project=typo")
    assert outcome.status == 1 and "left as it is" in outcome.err
    assert contents(tmp_path) == before


def test_an_export_that_fails_midway_leaves_the_last_one(filled, cli, tmp_path):
    cli.json("export", "-o", tmp_path / "out")
    before = contents(tmp_path)
    alter(filled, b"number 700.", b"number 7\xff\x01.")
    assert cli("export", "-o", tmp_path / "out").status == 1
    assert contents(tmp_path) == before


def test_an_export_never_replaces_a_log(filled, cli, tmp_path):
    (tmp_path / "link").symlink_to(filled / "log.db")
    backup = cli.json("backup", tmp_path / "backup.db")["path"]
    before = contents(filled), contents(tmp_path)
    for target in (filled / "log.db", filled / "log.db-wal", tmp_path / "link", backup):
        assert cli("export", "-o", target).status == 1
    assert (contents(filled), contents(tmp_path)) == before


def test_an_export_writes_through_a_link_or_a_device(filled, cli, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "file")
    written = cli.json("export", "-o", tmp_path / "link")["written"]
    assert len((tmp_path / "file").read_bytes().splitlines()) == written
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    cli.json("remember", "one", "--project=small")
    cli.json("export", "--project=small", "-o", tmp_path / "pipe")
    assert json.loads(os.read(reader, 10**4))["body"]["text"] == "one"
    os.close(reader)


@pytest.mark.parametrize(
    "sql",
    [
        "PRAGMA query_only=0; DELETE FROM memories",
        "DELETE FROM memories",
        "ATTACH '{home}/log.db' AS log; SELECT count(*) FROM log.events",
        "VACUUM INTO '{home}/copy.db'",
        "PRAGMA journal_mode=DELETE",
        "SELECT CAST(x'ff' AS TEXT)",
        "SELECT zeroblob(1e12)",
        "SELECT '\udcff'",
    ],
)
def test_a_query_only_reads(memory, home, sql):
    memory.remember(NOTE, project="shop")
    with pytest.raises(InvalidInput, match="the query failed"):
        memory.query("ledger", sql.format(home=home))
    assert memory.query("ledger", "SELECT count(*) AS n FROM memories") == [{"n": 1}]
    assert memory.query("ledger", "PRAGMA table_info(memories)")
    assert not (home / "copy.db").exists()


def test_a_query_reads_a_full_text_table(memory):
    memory.remember(NOTE, project="shop")
    (table,) = memory.query("lexical", "SELECT name FROM sqlite_schema WHERE sql LIKE '%fts5(%'")
    assert memory.query("lexical", f"SELECT rowid FROM {table['name']}('8080')")


@pytest.mark.parametrize("damage", [b"po\xff\x01 8080", b"port 8081"])
def test_a_damaged_body_points_to_salvage(filled, cli, tmp_path, damage):
    alter(filled, b"port 8080", damage)
    for command in (
        ("recall", "listens", "--project=shop"),
        ("log", "--type=memory.noted", "--project=shop"),
        ("export",),
        ("forget", "--match=listens", "--yes", "--project=shop"),
        ("backup", tmp_path / "backup.db"),
    ):
        outcome = cli(*command)
        assert outcome.status == 1 and "salvage" in outcome.err, command
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("loss", ["emptied", "deleted", "made anew"])
def test_a_lost_log_is_not_replaced(filled, cli, tmp_path, loss):
    backup = cli.json("backup", tmp_path / "backup.db")["path"]
    (filled / "log.db").unlink()
    if loss == "emptied":
        (filled / "log.db").touch()
    elif loss == "made anew":
        Memory.open(tmp_path / "new").close()
        shutil.copy(tmp_path / "new/log.db", filled)
    before = contents(filled)
    for command in (("recall", "listens"), ("verify",), ("remember", "More.")):
        outcome = cli(*command)
        assert outcome.status == 1 and "missing or empty" in outcome.err
    assert contents(filled) == before
    shutil.copy(backup, filled / "log.db")
    assert cli.json("verify")["events"] > 900


def test_the_wal_of_a_lost_log_is_kept_and_salvaged(memory, home, tmp_path, cli, monkeypatch):
    memory.remember(NOTE, project="shop")
    copy = shutil.copytree(home, tmp_path / "copy", ignore=shutil.ignore_patterns("log.db"))
    monkeypatch.setenv("YESTERLOG_HOME", str(copy))
    assert "salvage" in cli("verify").err
    assert cli.json("salvage", tmp_path / "new")["recovered"] == 1


@pytest.fixture
def chosen(home):
    with Memory.open(home) as memory:
        memory.remember(NOTE, project="shop")
        for number in range(600):  # enough for inner pages
            memory.switch(number % 2 == 1, project=f"project {number} {'x' * 60}")
        kafka = Connection(brokers=("kafka.invalid:9092",) * 400)  # and for overflow
        member = Membership(project="shop", member="one", connection=kafka)
        save_memberships(memory._home.log, [member])
        return memory.choices()


def test_salvage_keeps_the_switches_and_the_teams(chosen, home, cli, tmp_path):
    alter(home, b"SQLite format 3", b"no header at al")
    assert "Shared: shop" in cli("salvage", tmp_path / "new").out
    with Memory.open(tmp_path / "new") as new:
        assert new.choices() == chosen and len(chosen.switched_off) == 300


def test_an_export_keeps_the_switches_and_names_the_teams(chosen, cli, tmp_path):
    assert "membership of shop is not exported" in cli("export", "-o", tmp_path / "out").err
    first, *others = chosen.switched_off
    with Memory.open(tmp_path / "new") as new:
        new.switch(True, project=first)
        new.import_paths(tmp_path / "out")
        assert (new.choices().switched_off, new.choices().teams) == (others, [])
        assert not new.is_on(others[0])


def no_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))


@pytest.mark.parametrize("killed", [False, True])
def test_a_full_disk_still_answers(filled, program, tmp_path, monkeypatch, killed):
    if killed:  # which leaves a WAL
        with Memory.open(filled) as memory:
            memory.remember("Only in the WAL.", project="shop")
            memory.catch_up()
            monkeypatch.setenv("YESTERLOG_HOME", str(shutil.copytree(filled, tmp_path / "copy")))
    for command in (["recall", "listens"], ["memories"], ["export"]):
        outcome = program(*command, "--project=shop", preexec_fn=no_room, text=True)
        assert NOTE in outcome.stdout, outcome.stderr
    assert ("Only in the WAL" in outcome.stdout) == killed
    refused = program("remember", "More.", "--project=shop", preexec_fn=no_room, text=True)
    assert refused.returncode == 1 and "ulimit -f" in refused.stderr


def test_a_home_that_was_opened_on_a_full_disk_writes_once_there_is_room(filled):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, limits[1]))
    try:
        memory = Memory.open(filled)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with memory:
        assert memory.show(memory.remember("More.", project="shop")).text == "More."


def test_a_durable_file_asks_macos_to_empty_the_drives_cache(tmp_path):
    file = database.Database(tmp_path / "file.db", durable=True)
    assert file.connection.pragma("fullfsync") == 1
    file.close()


FUTURE = datetime.now(UTC) + timedelta(days=36 * 365)


def test_a_date_in_the_future_is_refused_in_a_memory_and_replaced_in_a_step(memory):
    with pytest.raises(InvalidInput, match="in the future"):
        memory.remember(NOTE, project="shop", at=FUTURE)
    (id,) = memory.record([step("hello", at=FUTURE.isoformat())])
    assert memory.show(id).at <= datetime.now(UTC)


def test_a_memory_from_a_home_whose_clock_is_wrong_does_not_win(memory, tmp_path, cli, monkeypatch):
    with Memory.open(tmp_path / "other", clock=lambda: FUTURE) as other:
        assert other.show(other.remember("CACHE_TTL=60", project="shop")).at == FUTURE
    monkeypatch.setenv("YESTERLOG_HOME", str(tmp_path / "other"))
    cli.json("export", "-o", tmp_path / "events.jsonl")
    assert memory.import_paths(tmp_path / "events.jsonl").appended == 1
    memory.remember("CACHE_TTL=300", project="shop")
    memory.dream(project="shop")
    assert [found.text for found in memory.memories(project="shop")] == ["CACHE_TTL=300"]


def test_a_clock_that_is_a_little_ahead_or_stands_still_is_believed(home):
    with Memory.open(home, clock=lambda: day(0)) as memory:
        for at in (day(200), datetime.now(UTC) + timedelta(days=90)):
            assert memory.show(memory.remember(NOTE, project="shop", at=at)).at == at


@pytest.mark.parametrize("at", ["202603141030", 202603141030, 20260314103000, "20260314103000000"])
def test_a_time_of_digits_alone_is_read_as_written(memory, at):
    (id,) = memory.record([step("hello", at=at)])
    assert memory.show(id).at == datetime(2026, 3, 14, 10, 30, tzinfo=UTC)


@pytest.mark.parametrize("glue", ["", " ", "\ufeff"])
def test_glued_objects_are_read_as_lines(memory, tmp_path, glue):
    texts = ["one", "two }{", 'three }{"', "four"]
    one, two, three, four = (json.dumps(step(text)) for text in texts)
    (tmp_path / "glued").write_text(f"{one}{glue}{two}{glue}{three}\n{four}\n")
    (tmp_path / "clean").write_text(f"{one}\n{two}\n{three}\n{four}\n")
    assert memory.import_paths(tmp_path / "glued").skipped == 0
    assert [entry.text for entry in memory.thread("s1")] == texts
    assert memory.import_paths(tmp_path / "clean").appended == 0


def test_a_line_of_too_many_values_is_skipped_but_not_one_of_long_text(memory, tmp_path):
    many = b"{}," * 1_100_000
    line = b'{"role":"tool","text":"","project":"shop","tool":{"name":"t","input":%s}}\n'
    (tmp_path / "steps").write_bytes(line % (b"[%s{}]" % many) + line % (b'"%s"' % many))
    skips = []
    assert memory.import_paths(tmp_path / "steps", on_skip=skips.append).appended == 1
    assert [(skip.line, "commas" in skip.reason) for skip in skips] == [(1, True)]
