import pytest

from tests.events.sources.opencode_tables import VERSION_1, VERSION_2, message, write_database
from tests.events.sources.support import SAMPLES, contents, steps, stored, texts
from yesterlog.api import Memory
from yesterlog.events.bodies.sessions import SessionCompacted


@pytest.fixture
def database(tmp_path):
    return write_database(tmp_path / "opencode.db", VERSION_2)


def test_an_upgrade_adds_only_the_new_sessions(memory, tmp_path):
    path = write_database(tmp_path / "opencode.db", VERSION_1)
    memory.import_paths(path)
    before = contents(memory)
    memory.import_paths(write_database(path, VERSION_2))
    assert before.items() <= contents(memory).items()
    assert texts(memory).count("Run the check.") == 1
    with Memory.open(tmp_path / "other") as other:
        other.import_paths(write_database(tmp_path / "new.db", VERSION_2))
        assert contents(other).keys() == contents(memory).keys()


def test_a_fork_and_its_export_repeat_nothing(memory, database):
    memory.import_paths(database)
    assert texts(memory, "user").count("Fix the cart total bug.") == 1
    assert len(stored(memory, SessionCompacted.TYPE)) == 1  # the others failed
    assert memory.import_paths(SAMPLES / "opencode2/export.json").appended == 0


def test_a_session_is_picked_with_its_subagent_and_its_background_command(memory, database):
    main = message("idle")["session_id"]
    memory.import_paths(database, session=main)
    parents = {e.envelope.session: e.envelope.parent_session for e in stored(memory)}
    assert list(parents.values()) == [None, main]
    (ended,) = (step for step in steps(memory, "tool") if step.tool.exit_code == 3)
    assert ended.tool.input["command"] == "sleep 0.2; exit 3" and "<shell" not in ended.text


def test_text_waits_until_it_is_whole(memory, database):
    growing = message("assistant", content=[{"type": "text", "text": "Hal"}])
    memory.import_paths(write_database(database, [growing]))
    assert "Hal" not in texts(memory)


def call(name, **state):
    return message("assistant", content=[{"type": "tool", "id": "c", "name": name, "state": state}])


@pytest.mark.parametrize("said", ["Use the staging database.", "Permission denied: shell"])
def test_feedback_on_a_rejected_call_is_the_users(memory, database, said):
    error = {"type": "permission.rejected", "message": said}
    memory.import_paths(write_database(database, [call("shell", status="error", error=error)]))
    assert [s.tool.outcome for s in steps(memory, "tool") if s.text == said] == ["refused"]
    assert (said in texts(memory, "user")) == said.startswith("Use")


def test_a_script_that_read_private_memories_is_private(memory, database):
    asked = [{"query": "a"}, {"query": "b", "include_private": True}]
    nested = {"toolCalls": [{"tool": "yesterlog.search", "input": each} for each in asked]}
    script = call("execute", status="completed", content="The pay scale.", metadata=nested)
    memory.import_paths(write_database(database, [script]))
    (event,) = (event for event in stored(memory) if b"pay scale" in event.body)
    assert (event.envelope.origin, event.envelope.privacy) == ("yesterlog", "private")


@pytest.mark.parametrize(
    "row", [message("novel"), message("assistant"), message("assistant", content=[{"type": "x"}])]
)
def test_a_row_that_is_not_understood_is_reported_and_the_rest_goes_in(memory, database, row):
    skips = []
    memory.import_paths(write_database(database, [row]), on_skip=skips.append)
    assert ["is not understood" in skip.reason for skip in skips] == [True]
    assert "Fix the cart total bug." in texts(memory)
