import pytest

from tests.processors.learning.sessions import IMPORT_ERROR, edit, fixing, learned, run, write
from tests.support import step

NO_MODULE = "ModuleNotFoundError: No module named 'yaml'"


def test_a_fix_names_the_command_the_error_and_the_change(memory):
    ids = memory.record(fixing())
    (fix,) = learned(memory)
    assert (fix.kind, fix.origin, fix.sources) == ("fix", "tool", tuple(ids))
    for part in ("pytest tests/", "cannot import name 'Money'", "app/prices.py", "class Money:"):
        assert part in fix.text


def test_a_fix_is_found_by_its_error_from_another_checkout(memory):
    (fix,) = learned(memory, fixing())
    again = IMPORT_ERROR.replace("/home/dev/shop", "/tmp/ci/7").replace("line 3", "line 9")
    assert memory.known_fix(again, project="shop") == fix
    assert memory.known_fix(again, project="blog") is None
    assert memory.known_fix(again.replace("Money", "Tax"), project="shop") is None
    assert memory.known_fix("", project="shop") is None


def test_a_corrected_fix_is_found_and_a_retracted_one_is_not(memory):
    (fix,) = learned(memory, fixing())
    better = memory.correct(fix.id, "Run `make models` first.")
    assert memory.known_fix(IMPORT_ERROR, project="shop").id == better
    memory.retract(better)
    assert memory.known_fix(IMPORT_ERROR, project="shop") is None


def test_a_users_own_fix_is_found_too(memory):
    id = memory.remember(f"On {NO_MODULE}, install pyyaml.", kind="fix", project="shop")
    assert memory.known_fix(f"E   {NO_MODULE}", project="shop").id == id


def test_one_private_step_makes_the_fix_private(memory):
    failure, change, success = fixing()
    assert learned(memory, [failure, {**change, "privacy_tags": ["sensitive"]}, success]) == []
    assert [fix.privacy for fix in learned(memory, include_private=True)] == ["sensitive"]
    assert memory.known_fix(IMPORT_ERROR, project="shop") is None


@pytest.mark.parametrize(
    ("steps", "cure"),
    [
        ([run("pip install pyyaml"), run("cd /shop && make test 2>&1 | tail")], "install pyyaml"),
        ([run("PYTHONPATH=lib make test")], "PYTHONPATH=lib make test"),
        (
            [
                step(
                    "Success",
                    role="tool",
                    tool={"name": "apply_patch", "input": "*** Update File: deps.txt\n+pyyaml"},
                ),
                step(
                    "ok",
                    role="tool",
                    tool={"name": "shell", "input": {"command": ["bash", "-lc", "make test"]}},
                ),
            ],
            "deps.txt: `pyyaml`",
        ),
    ],
)
def test_an_install_a_variable_or_a_patch_can_be_the_cure(memory, steps, cure):
    (fix,) = learned(memory, [run("make test", NO_MODULE, 2), *steps])
    assert cure in fix.text


@pytest.mark.parametrize(
    "steps",
    [
        [run("make", NO_MODULE, 1), run("make")],
        [run("make", NO_MODULE, 1), edit("a.py"), run("make lint")],
        [run("make", NO_MODULE, 1), edit("a.py"), run("make", NO_MODULE, 1)],
        [run("make", NO_MODULE, 1), edit("a.py"), run("make | tail", IMPORT_ERROR)],
        [run("make", NO_MODULE, 1), edit("a.py"), run("make", session="s2")],
        [run("ls a.py", "ls: a.py: No such file or directory", 2), write("a.py"), run("ls a.py")],
        [write("t.py"), run("python t.py", NO_MODULE, 1), edit("t.py"), run("python t.py")],
        [edit("a.go"), run("go vet", "a.go:3:1: undefined: x", 1), edit("a.go"), run("go vet")],
    ],
    ids=["flaky", "other", "unfixed", "piped", "elsewhere", "looking", "scratch", "slip"],
)
def test_what_is_no_fix(memory, steps):
    assert learned(memory, steps) == []


def test_an_error_that_the_passing_run_prints_too_is_not_the_one(memory):
    noise = "AttributeError: 'NoneType' object has no attribute 'loader'"
    steps = [
        run("make", f"{noise}\n{NO_MODULE}", 1),
        edit("/ci/shop/a/b/c/d.py"),
        run("make", noise),
    ]
    (fix,) = learned(memory, steps)
    assert (
        fix.text == f"`make` failed with: {NO_MODULE}\nIt passed after changing a/b/c/d.py: `x = 2`"
    )


def test_each_install_on_the_way_to_a_pass_is_a_fix(memory):
    steps = [run("make", NO_MODULE, 1), run("pip install pyyaml"), run("make", IMPORT_ERROR, 1)]
    assert learned(memory, steps) == []
    learned(memory, [run("pip install -e ."), run("make")])
    assert memory.known_fix(NO_MODULE, project="shop").text.endswith("`pip install pyyaml`")
    assert memory.known_fix(IMPORT_ERROR, project="shop").text.endswith("`pip install -e .`")


def test_a_way_to_start_commands_is_learned_once(memory):
    steps = [run("pytest a", NO_MODULE, 1), run("uv run pytest a")]
    steps += [run("pytest b", IMPORT_ERROR, 1), run("uv run pytest b")]
    (fix,) = learned(memory, steps)
    assert fix.text.endswith("It passed as `uv run pytest a`")


def complaint(path, code):
    heading = f"{path}:12:17 lint/style/noNonNullAssertion ━━━━━━"
    return f"{heading}\n\n  × Forbidden non-null assertion.\n\n  > 12 │ {code}\n\nFound 1 error."


def mending(path, **fields):
    return [
        edit(path, "", "const first = items[0]!", **fields),
        run("bun run lint | tail -40", complaint(path, "const first = items[0]!"), **fields),
        edit("src/other.ts", **fields),
        edit(path, "const tax = 1", "const tax = 2", **fields),
        edit(path, "  const first = items[0]!", "  const first = items.at(0) ?? none", **fields),
        run("bun run typecheck && bun run lint", "Checked 9 files", **fields),
    ]


def test_a_rule_gets_one_fix_with_only_the_lines_that_bore_on_it(memory):
    steps = [{**s, "at": f"2026-01-01T00:0{i}:00Z"} for i, s in enumerate(mending("src/cart.ts"))]
    (fix,) = learned(memory, [*steps, *mending("src/tax.ts", session="s2")])
    assert fix.text.endswith(
        "src/cart.ts:\n- const first = items[0]!\n+ const first = items.at(0) ?? none"
    )
    assert fix.at.minute == 5
    again = complaint("lib/user.ts", "user!.name")
    assert memory.known_fix(again, project="shop") == fix
    assert memory.known_fix(again.replace("noNonNull", "noOther"), project="shop") is None


@pytest.mark.parametrize("check", ["make lint", "ruff check"])
def test_a_formatter_can_cure_several_rules_at_once(memory, check):
    found = "a.py:1:1: I001 [*] Imports are unsorted\na.py:2:8: F401 [*] `os` is unused"
    steps = [run(check, found, 2), run("ruff check --fix"), run(check)]
    fixes = learned(memory, steps)
    assert [fix.text.endswith("running `ruff check --fix`") for fix in fixes] == [True, True]


@pytest.mark.parametrize("wrapper", ["doppler run --config ci --", "aws-vault exec dev --"])
def test_a_wrapper_that_brings_secrets_can_be_the_cure(memory, wrapper):
    steps = [run("bun test", "error: Missing DATABASE_URL", 1), run(f"{wrapper} bun test")]
    (fix,) = learned(memory, steps)
    assert fix.text.endswith(f"It passed as `{wrapper} bun test`")


def test_long_variables_do_not_crowd_out_the_command(memory):
    command = f"env PATH={'/opt/tools/bin:' * 9} CI=1 pnpm test"
    steps = [run(command, "sh: vitest: command not found", 1), run("pnpm install"), run(command)]
    (fix,) = learned(memory, steps)
    assert fix.text.startswith("`pnpm test` failed with")


def test_leaving_the_sandbox_can_be_the_cure(memory):
    retry = run("make test")
    retry["tool"]["input"]["sandbox_permissions"] = "require_escalated"
    (fix,) = learned(memory, [run("make test", "Error: listen EPERM: not permitted", 1), retry])
    assert fix.text.endswith("It passed outside the sandbox")


@pytest.mark.parametrize(
    "steps",
    [
        [run("pytest", "E   assert 1 == 2", 1), edit("cart.py"), run("pytest")],
        [run("git add a", "hint: Use -f if you really want to", 1), run("git add -f a")],
        [run("git tag v1", "fatal: tag 'v1' already exists", 1), run("git tag -d v1")],
        [run("git push", "fatal: unable to connect", 1), edit("package.json"), run("git push")],
        [
            run("ruff check", "a.py:2:8: F401 `os` is unused", 1),
            edit("a.py", "import os", "import os  # noqa"),
            run("ruff check"),
        ],
    ],
    ids=["failing test", "forced", "other job", "coincidence", "silenced"],
)
def test_what_would_not_carry_over(memory, steps):
    assert learned(memory, steps) == []


def test_a_fix_stored_by_an_earlier_release_is_found_by_its_rule(memory):
    text = "`tsc` failed with: a.ts(4,5): error TS6133: 'x' is never read.\nIt passed after that"
    id = memory.remember(text, kind="fix", project="shop")
    again = "b.ts(9,1): error TS6133: 'x' is never read."
    assert memory.known_fix(again, project="shop").id == id


def test_a_fix_dates_from_its_first_time_in_whichever_order_sessions_come(memory):
    later, earlier = (fixing(session=day, at=f"2026-01-0{day}T00:00:00Z") for day in "92")
    assert min(fix.at.day for fix in learned(memory, [*later, *earlier])) == 2
