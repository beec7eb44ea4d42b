import pytest

from tests.processors.learning.lessons.support import RULE, current, suggested, teach
from tests.support import repository


@pytest.fixture
def top(tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "shop"))
    return tmp_path / "shop"


def test_a_lesson_is_written_once_whoever_rewords_it(memory, cli, top):
    id, rules = memory.remember(RULE, paths=["db/*"]), top / "AGENTS.md"
    assert f"+- {RULE} (files: `db/*`)" in cli("promote", id, "--dry-run").out
    assert not rules.exists()
    assert cli.json("promote", id, id)["written"] == [id]
    cli.json("import", rules)
    assert [record.id for record in memory.memories()] == [id]

    id = memory.correct(id, "Migrations need a down step.")
    cli.json("promote", id)
    assert RULE not in rules.read_text() and rules.read_text().count("down step") == 1
    rules.write_text(edited := rules.read_text().replace("need", "must have"))
    assert cli.json("promote", memory.correct(id, "Write a down step."))["written"] == []
    assert rules.read_text() == edited


def test_the_file_that_is_there_keeps_its_own_rules_and_line_ends(memory, cli, top):
    rules, own = (
        top / "CLAUDE.md",
        b"\xef\xbb\xbf# Style\r\n\r\n- Always use **pnpm**,\r\n  never npm.\r\n",
    )
    rules.write_bytes(own)
    cli.json("import", rules)
    (imported,) = memory.memories()
    assert cli.json("promote", imported.id)["written"] == []
    cli.json("promote", memory.remember("See @notes.md\n# Heading <!-- yesterlog:end -->"))
    added = rules.read_bytes().removeprefix(own)
    assert b"- See `@notes.md` # Heading &lt;!--" in added
    assert added.count(b"\n") == added.count(b"\r\n") == 6
    assert cli.json("promote", imported.id, "--platform", "codex")["path"].endswith("AGENTS.md")


def test_a_suggestion_is_accepted_and_what_is_private_or_withdrawn_is_refused(memory, cli, top):
    (id,) = teach(memory, RULE, "where is the down step", 1).memories
    private = memory.remember("The code name is Zebra.", privacy_tags=["private"])
    for other in (private, memory.retract(memory.remember("Use tabs."))):
        assert cli("promote", id, other).status == 1
    assert suggested(memory) == [RULE] and not (top / "AGENTS.md").exists()
    cli.json("promote", id)
    assert current(memory) == [RULE]
    assert "“where is the down step”" in cli("history", id).out
