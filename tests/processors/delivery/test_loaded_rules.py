"""A client is not told what it loads by itself, however its files come to hold that."""

import pytest

from tests.support import repository

RULE = "Never edit the generated client by hand."


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


def told(memory, shop):
    clients = ("claude-code", "codex")
    return [name for name in clients if RULE in memory.resume(project=shop, client=name).text]


def test_a_file_of_a_rules_folder(memory, shop):
    (shop / ".claude/rules").mkdir(parents=True)
    (shop / ".claude/rules/db.md").write_text(f"- {RULE}\n")
    memory.import_paths([shop / ".claude/rules/db.md"])
    assert [each.ref for each in memory.memories(project=shop)] == [".claude/rules/db.md"]
    assert told(memory, shop) == ["codex"]


@pytest.mark.parametrize("way", ["link", "import", "copy"])
def test_a_rule_that_both_files_hold(memory, shop, way):
    (shop / "AGENTS.md").write_text(f"## Code\n- {RULE}\n")
    memory.import_paths([shop / "AGENTS.md"])
    assert told(memory, shop) == ["claude-code"]
    if way == "link":
        (shop / "CLAUDE.md").symlink_to("AGENTS.md")
    else:
        (shop / "CLAUDE.md").write_text("See @AGENTS.md.\n" if way == "import" else f"* {RULE}\n")
    assert told(memory, shop) == []


def test_a_promoted_lesson(memory, shop):
    id = memory.remember(RULE, project=shop, kind="convention")
    memory.promote([id], folder=shop, client="codex")
    assert told(memory, shop) == ["claude-code"]
