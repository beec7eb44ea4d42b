"""`repair` on the home that a release left behind."""

from tests.release import homes
from tests.release.test_home import expected  # noqa: F401
from yesterlog.api import Memory


def test_it_keeps_the_users_decisions_and_is_asked_for_once(expected, home, cli):  # noqa: F811
    assert "yesterlog repair" in str(cli("doctor"))
    with Memory.open(home) as memory:
        planned = memory.repair(home.parent / "transcripts", dry_run=True)
        assert homes.contents(memory)["head"] == expected["head"]

        done = memory.repair(home.parent / "transcripts")
        after = homes.contents(memory)
        assert done.sessions_read
        assert (done.steps_amended, done.learned) == (planned.steps_amended, planned.learned)
        decided = {
            id: state
            for id, state in expected["memories"].items()
            if state[2] != "current" or state[3]
        }
        assert decided.items() <= after["memories"].items()
        assert memory.verify(head=expected["head"]).ok

        memory.repair(home.parent / "transcripts")
        memory.repair()
        assert homes.contents(memory)["head"] == after["head"]
    assert "yesterlog repair" not in str(cli("doctor"))


def test_the_command_says_what_it_would_do_and_then_does_it(expected, home, cli):  # noqa: F811
    transcripts = str(home.parent / "transcripts")
    planned = cli("repair", "--dry-run", transcripts)
    assert "dry run" in planned.err and "yesterlog repair" in str(cli("doctor"))
    assert cli("repair", transcripts).out == planned.out
    assert "0 added, 0 amended" in cli("repair", transcripts).out
