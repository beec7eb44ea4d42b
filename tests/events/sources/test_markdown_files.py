import json
import re

import pytest

from tests.support import day, git, repository
from yesterlog.events.errors import InvalidInput

AGENTS = """\
# CLAUDE.md

This file provides guidance to Claude Code when working with code in this repository.

@docs/more.md
<!-- a note to maintainers -->

## Backend

The service is a Django app
on Postgres 16.

Install it first:

```sh
# not a heading
uv sync
```

### Tests

- Use pytest.  Keep tests
  quick.
- Mock nothing
  - except the clock

Never:
- commit to main
- force a shared branch

<private>

- The marker is mine.

</private>

## Decisions

To release:

1. Tag the commit.
2. Push the tag.

| Tool | Why |
|---|---|
| uv | It is fast |
"""
RULES = {
    "The service is a Django app on Postgres 16. (Backend)": "fact",
    "(Backend)\nInstall it first:\n```sh\n# not a heading\nuv sync\n```": "fact",
    "Use pytest. Keep tests quick. (Backend > Tests)": "convention",
    "(Backend > Tests)\nMock nothing\n- except the clock": "fact",
    "Never: commit to main (Backend > Tests)": "convention",
    "Never: force a shared branch (Backend > Tests)": "convention",
    "(Decisions)\nTo release:\n1. Tag the commit.\n2. Push the tag.": "decision",
    "Tool: uv; Why: It is fast (Decisions)": "decision",
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def kinds(memory, project, **options):
    return {m.text: m.kind for m in memory.memories(project=project, **options)}


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "my.shop")


def test_each_rule_stands_alone_and_an_edit_adds_only_what_changed(memory, shop):
    path = write(shop / "CLAUDE.md", AGENTS)
    assert memory.import_paths(path).appended == len(RULES)
    assert kinds(memory, shop) == RULES
    again = memory.import_paths(path)
    assert (again.appended, again.duplicates) == (0, len(RULES))
    resaved = AGENTS.replace("app\non", "app on").replace("- commit", "- skip a review\n- commit")
    path.write_bytes(resaved.replace("\n", "\r\n").encode("utf-16"))
    assert memory.import_paths(path).appended == 1


def test_dreaming_keeps_rules_that_differ_only_in_their_section(memory, shop):
    rules = "## Backend\n- The port is 8000.\n- Use pytest for tests.\n"
    rules += "## Frontend\n- The port is 3000.\n- Use vitest for tests.\n"
    memory.import_paths(write(shop / "AGENTS.md", rules))
    assert memory.dream(project=shop).decisions == []


def test_a_repository_gives_its_instructions_and_no_other_markdown(memory, shop):
    for name in ("README.md", "docs/guide.md", "docs/memory/usage.md", ".yesterlog/memories/a.md"):
        write(shop / name, "Not a memory at all.")
    write(shop / "web/AGENTS.md", "Use pnpm here.")
    write(shop / "CLAUDE.local.md", "My sandbox is number 7.")
    git(shop, "add", "web")
    git(shop, "commit", "-q", "-m", "Rules", "--date", day(0).isoformat())
    assert memory.import_paths(shop).passed_over == 4
    assert [(m.text, m.at) for m in memory.memories(project=shop)] == [
        ("Use pnpm here. (web/)", day(0))
    ]
    assert len(kinds(memory, shop, include_private=True)) == 2
    assert memory.import_paths(shop / "docs/guide.md").appended == 1
    with pytest.raises(InvalidInput, match="format is not known"):
        memory.import_paths(shop / "README.md")


def test_a_users_own_instructions_are_personal(memory, scratch_user):
    memory.import_paths(write(scratch_user / ".claude/CLAUDE.md", "Answer in few words."))
    assert [m.project for m in memory.memories(project="any")] == [""]


def test_claude_codes_memory_folder_goes_to_its_project(memory, shop, scratch_user):
    projects = scratch_user / ".claude/projects"
    folder = projects / re.sub(r"\W|_", "-", str(shop)) / "memory"
    write(folder / "MEMORY.md", "# Memory\n- [Tests](tests.md) — no mocks\n- CI takes an hour.\n")
    write(
        folder / "tests.md",
        "---\nname: Real database\ndescription: Tests: no mocks\ntype: feedback\n"
        "modified: 2026-03-02T09:00:00Z\n---\nTests use the real database.\n\n"
        "**Why:** a mock hid a bug.\n\n**How to apply:** start Postgres.\n",
    )
    write(folder / "me.md", "---\nmetadata:\n  type: user\n---\nNew to React.")
    write(projects / "-gone-blog/memory/MEMORY.md", "Posts are in Markdown.")
    write(projects / "-gone-wiki/memory/MEMORY.md", "Pages are versioned.")
    write(projects / "-gone-wiki/1.jsonl", json.dumps({"cwd": "/gone/wiki"}))
    skips = []
    memory.import_paths(projects, on_skip=skips.append)
    found = memory.memories(project=shop)
    assert (found[0].at, found[0].origin) == (day(0), "agent")
    assert {m.text: (m.kind, bool(m.project)) for m in found} == {
        "(Real database)\nTests use the real database.\n**Why:** a mock hid a bug.\n"
        "**How to apply:** start Postgres.": ("preference", True),
        "CI takes an hour.": ("fact", True),
        "New to React.": ("preference", False),
    }
    assert "Pages are versioned." in kinds(memory, "/gone/wiki")
    assert ["--project" in skip.reason for skip in skips] == [True]
    assert folder / "tests.md" in memory.find_history()[0].paths


def test_cookbook_files_keep_their_kind_date_and_tags(memory, shop):
    folder = shop / ".cookbook-memory/markdown"
    for number, type in enumerate(["Workaround", "Invariant", "Contradiction"]):
        write(
            folder / type.lower() / f"m{number}.md",
            f"---\ntype: {type}\ntags:\n- db\ntimestamp: '{day(number).isoformat()}'\n"
            f"x_item_id: m{number}\nx_relevancy: 1.0\nx_session_id: s1\n---\n\n{type}.\n\nMore.\n",
        )
    write(folder / "fix/bad.md", "---\ntype: [\n---\nText")
    assert memory.import_paths(shop).skipped == 1
    assert [(m.text, m.kind, m.at, m.tags, m.ref) for m in memory.memories(project=shop)] == [
        ("Workaround.\n\nMore.", "fix", day(0), ("db",), "m0"),
        ("Invariant.\n\nMore.", "convention", day(1), ("db",), "m1"),
    ]


def test_a_forgotten_rule_is_not_imported_again(memory, shop):
    path = write(shop / "AGENTS.md", "The marker is blue.\n")
    memory.import_paths(path)
    memory.forget(match="marker", project=shop)
    path.write_text("The marker is blue.\n\nPens are red.\n")
    memory.import_paths(path)
    assert list(kinds(memory, shop)) == ["Pens are red."]


@pytest.mark.parametrize(
    ("line", "stored"),
    [
        ("privacy: private", ["private"]),
        ("privacy_tags: [Sensitive]", ["sensitive"]),
        ("privacy_tags: no_mem", []),
    ],
)
def test_front_matter_can_make_a_file_private(memory, tmp_path, line, stored):
    (path := tmp_path / "notes.md").write_text(f"---\n{line}\n---\nSalaries rise in May.\n")
    memory.import_paths(path, project="shop")
    assert [m.privacy for m in memory.memories(project="shop", include_private=True)] == stored
