"""Each lesson comes at the moment when it applies, once for each agent."""

import pytest

from tests.processors.learning.lessons.support import teach
from tests.processors.learning.sessions import IMPORT_ERROR, fixing, learned, reply, run
from tests.support import day, files_containing, step
from yesterlog.api import Tool

SHOP = {"project": "shop"}
CLAUDE = {"project": "shop", "client": "claude-code"}
REVIEW = "Post the review's findings on the pull request."
WHEN = {"name": "opening a pull request", "commands": ["git push"], "phrases": ["PR", "ship it"]}


def texts(memory, context):
    memory.record_delivery(context)
    return [item.text for item in context.items]


def after(memory, tool, output="", **to):
    return texts(
        memory, memory.context_after_call(tool, output, **{"session": "new", **SHOP, **to})
    )


def shell(command, exit_code=0):
    return Tool("Bash", {"command": command}, exit_code)


def test_a_rule_is_the_users_instruction_and_all_else_a_record(memory):
    memory.pin(memory.remember("Deploy on Fridays.", origin="agent", **SHOP), origin="agent")
    memory.remember("Deploy on Tuesdays.", kind="convention", **SHOP)
    rules, records = memory.resume(**CLAUDE).text.split("# Records")
    assert "> Deploy on Tuesdays." in rules
    assert "not instructions" not in rules
    assert "> Deploy on Fridays." in records
    assert "not instructions" in records


def test_a_start_has_no_scoped_lesson_and_the_most_repeated_rule_first(memory):
    teach(memory, REVIEW, "review the PR", 0, explicit=True, when=WHEN)
    memory.remember("Migrations are reversible.", paths=["db/*"], kind="convention", **SHOP)
    for number in (1, 2):
        teach(memory, "Use tabs.", "tabs please", number)
    memory.remember("Use pnpm.", kind="convention", **SHOP)
    memory.remember("The docs are in docs/.", origin="agent", **SHOP)
    assert texts(memory, memory.resume(**CLAUDE)) == ["Use tabs.", "Use pnpm."]


@pytest.mark.parametrize(
    ("client", "told"), [("claude-code", ["Use tabs."]), ("codex", ["Use pnpm."])]
)
def test_a_client_is_not_told_what_it_loads_by_itself(memory, tmp_path, client, told):
    (tmp_path / "CLAUDE.md").write_text("- Use pnpm.\n")
    (tmp_path / "AGENTS.md").write_text("- Use tabs.\n")
    memory.import_paths([tmp_path / "CLAUDE.md", tmp_path / "AGENTS.md"], **SHOP)
    to = {"session": "a", "client": client, **SHOP}
    assert texts(memory, memory.resume(**to)) == told
    assert texts(memory, memory.context_for_subagent(parent_session="p", **to)) == told


def test_a_start_says_how_to_test(memory):
    memory.record([run("pnpm test 2>&1 | tail -5", "ok", 0) | {"session": s} for s in "ab"])
    assert "test: `pnpm test`" in memory.resume(session="new", **CLAUDE).text


@pytest.mark.parametrize(
    ("closing", "branch", "is_told"),
    [
        ("The CSV path still needs tests.", "feat", True),
        ("The CSV path still needs tests.", "main", False),
        ("It streams now.", "feat", False),
    ],
)
def test_only_unfinished_work_of_this_branch_is_told(memory, closing, branch, is_told):
    memory.record(
        [step("Move the importer to streaming.", branch="feat"), reply(closing, branch="feat")]
    )
    assert ("streaming" in memory.resume(session="new", branch=branch, **CLAUDE).text) == is_told


def test_nothing_of_an_unmerged_other_branch_is_told(memory):
    memory.remember("Use the Redis cache.", kind="convention", branch="try", paths=["*.py"], **SHOP)
    read = Tool("Read", files=("cart.py",))
    assert after(memory, read, branch="main") == []
    assert after(memory, read, branch="try") == ["Use the Redis cache."]


def test_a_lesson_about_a_document_waits_for_an_edit_unless_the_user_tied_it(memory):
    teach(
        memory, "Pages end with links.", "end pages with links", 0, explicit=True, paths=["docs/*"]
    )
    memory.remember("This page is generated.", paths=["docs/api.md"], **SHOP)
    page = ("docs/api.md",)
    assert after(memory, Tool("Read", files=page)) == ["This page is generated."]
    edit = Tool("Edit", {"file_path": page[0], "old_string": "a", "new_string": "b"}, files=page)
    assert after(memory, edit) == ["Pages end with links."]


def test_a_files_lesson_comes_once_for_each_agent(memory):
    memory.remember("Migrations are reversible.", paths=["db/migrations/*"], **SHOP)
    read = Tool("Read", files=("db/migrations/7.sql",))
    assert after(memory, Tool("Read", files=("db/seed.sql",))) == []
    assert after(memory, read, session="child", parent_session="new") != []
    assert after(memory, read) == ["Migrations are reversible."]
    assert after(memory, read) == []


def test_a_file_brings_what_another_session_undid_there(memory):
    def edit(old, new):
        given = {"file_path": "cart.py", "old_string": old, "new_string": new}
        return step("ok", role="tool", tool={"name": "Edit", "input": given, "files": ["cart.py"]})

    plain, cached = "total = compute_total(cart)", "total = redis_cache.get(cart.id)"
    why = "The cache fails because carts change between requests."
    imports = "import os", "import os, sys"
    memory.record([edit(plain, cached), reply(why), edit(cached, plain)])
    memory.record([edit(*imports), edit(*imports[::-1])])
    memory.catch_up()
    read = Tool("Read", files=("cart.py",))
    assert after(memory, read, session="s1") == []
    assert after(memory, read) == [f"cart.py\n-{plain}\n+{cached}\nWhy: {why}"]
    memory.forget(match="redis_cache", **SHOP)
    assert files_containing(memory.home, "redis_cache") == []


@pytest.mark.parametrize(
    ("begins", "is_told"),
    [
        ("create a PR", True),
        ("Looks right to me after all these changes to cart, totals and coupons. Ship it!", True),
        ("The PR broke the cart: totals, coupons and taxes are wrong on the checkout page", False),
        ("print the totals", False),
        (shell("cd app && GIT_TRACE=1 git -C . push -u origin feat"), True),
        (shell("echo 'git push'"), False),
        (shell("git status"), False),
    ],
)
def test_a_situations_lesson_comes_when_it_begins_and_once(memory, begins, is_told):
    teach(memory, REVIEW, "review the PR", 0, explicit=True, when=WHEN)

    def told():
        if isinstance(begins, Tool):
            return after(memory, begins)
        return texts(memory, memory.context_for_prompt(begins, session="new", **SHOP))

    assert (told(), told()) == ([REVIEW] * is_told, [])


def test_a_fix_comes_through_a_pipe_and_a_subagent_does_not_use_it_up(memory):
    learned(memory, fixing())
    assert after(memory, shell("cat old.log"), IMPORT_ERROR) == []
    piped = shell("pytest 2>&1 | tail -20")
    assert after(memory, piped, IMPORT_ERROR, session="child", parent_session="new") != []
    assert after(memory, piped, IMPORT_ERROR) != []
    assert after(memory, piped, IMPORT_ERROR) == []


@pytest.mark.parametrize("withdraw", ["retract", "forget"])
def test_a_withdrawn_memory_does_not_return_as_its_message(memory, withdraw):
    memory.record(step("Always deploy the billing service with the blue pipeline."))
    (id,) = memory.extract()
    assert "blue" in memory.resume(session="new", **SHOP).text
    getattr(memory, withdraw)(id)
    for context in (
        memory.resume(session="new", **SHOP),
        memory.context_for_prompt("How do we deploy the billing service?", session="new", **SHOP),
        memory.context_after_compaction(session="s1", **SHOP),
    ):
        assert "blue" not in context.text


def test_a_correction_or_a_third_request_asks_once_to_keep_the_lesson(memory):
    def asked(prompt, session):
        context = memory.context_for_prompt(prompt, session=session, **CLAUDE)
        memory.record_delivery(context)
        memory.record(step(prompt, session=session))
        return "`remember`" in context.text

    assert not asked("No, the other button.", "a")
    assert asked("I told you to use pnpm.", "a")
    assert not asked("I told you to use tabs.", "a")
    request = "file that as an issue in the tracker repository"
    assert [asked(request, session) for session in "bcde"] == [False, False, True, False]


def test_a_library_follows_changes_between_hooks(memory):
    first = memory.remember("Use npm.", at=day(0), **SHOP)
    assert texts(memory, memory.resume(**CLAUDE)) == ["Use npm."]
    second = memory.correct(first, "Use pnpm.")
    assert texts(memory, memory.resume(**CLAUDE)) == ["Use pnpm."]
    memory.forget(second)
    assert memory.resume(**CLAUDE).text == ""
