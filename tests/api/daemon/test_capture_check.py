"""A client that is wired, and yet not captured, is named by `doctor` and in the first block."""

import json
import os
import time

import pytest

from tests.api.clients.samples import SAMPLE_OF
from tests.api.clients.support import write
from tests.daemons import LiveHooks, claude, context_of
from tests.events.sources.opencode_tables import VERSION_1, VERSION_2, message, write_database
from tests.support import repository
from yesterlog.api.clients.registry import CLIENTS
from yesterlog.api.daemon import capture_check

MISSED = "has sessions that are newer than our last capture"


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


@pytest.fixture
def live(memory):
    (memory.home / "daemon").mkdir(exist_ok=True)
    hooks = LiveHooks(memory)
    yield hooks
    hooks.close()


@pytest.fixture
def database(cli, scratch_user):
    set_up(cli, "opencode")
    path = scratch_user / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    return path


def set_up(cli, name):
    """A moment ago, as a file's time is coarser than the clock."""
    cli.json("setup", "--platform", name)
    os.utime(os.path.join(os.environ["YESTERLOG_HOME"], "setup.json"), (time.time() - 1,) * 2)


def complaints(cli, name):
    checks = json.loads(cli("doctor", "--json", "--platform", name).out)["checks"]
    found = (check for check in checks if check["subject"] == name and check["status"] != "ok")
    return " ".join(f"{check['message']} {check['fix']}" for check in found)


@pytest.mark.parametrize("name", [client.name for client in CLIENTS])
def test_a_session_that_no_hook_told_of_is_a_fault_until_it_is_imported(cli, scratch_user, name):
    sample = SAMPLE_OF[name]
    write(scratch_user, {sample.history_path: sample.history})
    path = scratch_user / sample.history_path
    os.utime(path, (time.time() - 60,) * 2)
    set_up(cli, name)
    assert complaints(cli, name) == ""  # it is from before
    path.touch()
    assert MISSED in complaints(cli, name)
    cli.json("import", str(path))
    assert complaints(cli, name) == ""


def test_a_client_that_is_not_wired_is_not_missed(cli, scratch_user, home):
    set_up(cli, "gemini")
    write(scratch_user, {SAMPLE_OF["pi"].history_path: SAMPLE_OF["pi"].history})
    assert capture_check.check_capture(home) == []


def test_the_first_block_of_any_client_tells(database, live, shop):
    assert live(claude("SessionStart", shop, "s1")) is None
    write_database(database, [*VERSION_2, message("user", text="Hello.")])
    assert f"OpenCode {MISSED}" in context_of(live(claude("SessionStart", shop, "s2")))


def test_only_a_new_message_counts_in_a_database_whatever_its_table(cli, database):
    cli.json("import", str(write_database(database, VERSION_1)))
    soon = time.time() + 5
    os.utime(database, (soon, soon))
    old = [row | {"time_created": 1000} for row in VERSION_1 if row["table"] == "message"]
    os.utime(write_database(database, old), (soon, soon))
    assert complaints(cli, "opencode") == ""
    later = message("user", int(soon * 1000)) | {"table": "message_v3"}
    os.utime(write_database(database, [later]), (soon, soon))
    assert MISSED in complaints(cli, "opencode")


def test_a_database_that_was_only_opened_since_setup_has_missed_nothing(cli, database):
    write_database(database, [row | {"time_created": 1000} for row in VERSION_2])
    assert complaints(cli, "opencode") == ""


def test_pi_is_looked_for_where_its_settings_say(cli, scratch_user):
    write(scratch_user, {".pi/agent/settings.json": '{"sessionDir": "~/chats"}'})
    set_up(cli, "pi")
    write(scratch_user, {"chats/2026_s1.jsonl": SAMPLE_OF["pi"].history})
    assert MISSED in complaints(cli, "pi")
    assert cli.json("import", "--yes")["appended"] and complaints(cli, "pi") == ""


def test_a_session_that_is_followed_is_not_missed_between_its_hooks(cli, scratch_user, live, shop):
    set_up(cli, "pi")
    path = scratch_user / SAMPLE_OF["pi"].history_path
    live(claude("SessionStart", shop, client="pi", transcript_path=str(path)))
    write(scratch_user, {SAMPLE_OF["pi"].history_path: SAMPLE_OF["pi"].history})
    assert complaints(cli, "pi") == ""


def test_rows_that_are_not_understood_are_named(cli, database, live, shop):
    row = message("novel")
    write_database(database, [*VERSION_2, row])
    live(claude("Stop", shop, row["session_id"], client="opencode", transcript_path=str(database)))
    assert "rows that we do not understand" in context_of(live(claude("SessionStart", shop)))
    assert str(database) in complaints(cli, "opencode")


def test_a_line_that_is_still_being_written_is_no_such_row(cli, scratch_user):
    set_up(cli, "pi")
    sample = SAMPLE_OF["pi"]
    write(scratch_user, {sample.history_path: sample.history[:-20]})
    assert json.loads(cli("import", str(scratch_user / ".pi"), "--json").out)["skipped"] == 1
    assert complaints(cli, "pi") == ""


def test_a_session_of_which_the_reader_finds_nothing_is_a_fault(
    cli, database, live, shop, monkeypatch
):
    monkeypatch.setattr(capture_check, "SECONDS_TO_WRITE", 0)
    write_database(database, VERSION_1)
    for session, is_known in (("elsewhere", False), (VERSION_1[0]["id"], True)):
        live(claude("Stop", shop, session, client="opencode", transcript_path=str(database)))
        assert ("in a form that we do not" in complaints(cli, "opencode")) != is_known
