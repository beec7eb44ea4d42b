import pytest

from yesterlog.projections.commands.errors import errors_of, kind_of, shows_error
from yesterlog.projections.commands.script import calls_of

BIOME = """\
@shop/api:lint: src/cart.ts:3:9 lint/style/useConst  FIXABLE  ━━━━━━━━━━
@shop/api:lint:
@shop/api:lint:   ! This let declares a variable that is only assigned once.
@shop/api:lint:
@shop/api:lint: src/cart.ts:12:17 lint/style/noNonNullAssertion ━━━━━━━━━━
@shop/api:lint:
@shop/api:lint:   × Forbidden non-null assertion.
@shop/api:lint:
@shop/api:lint:     11 │ const items = load()
@shop/api:lint:   > 12 │ const first = items[0]!
"""
ESLINT = """
/shop/src/cart.ts
  3:1   warning  Unexpected console statement  no-console
  7:10  error    Unexpected any. Specify a different type  @typescript-eslint/no-explicit-any
"""
TRACEBACK = "Traceback (most recent call last):\n  File \"a.py\", line 3, in {}\nKeyError: 'rate'"


@pytest.mark.parametrize(
    ("output", "rule", "path"),
    [
        (BIOME, "lint/style/noNonNullAssertion", "src/cart.ts"),
        (ESLINT, "@typescript-eslint/no-explicit-any", "/shop/src/cart.ts"),
        ("  × eslint(no-debugger): Not allowed\n   ╭─[a.js:1:1]", "eslint(no-debugger)", "a.js"),
        ("a.ts(4,5): error TS6133: 'x' is declared but never read.", "TS6133", "a.ts"),
        ("error[E0382]: use of moved value: `a`\n  --> src/a.rs:4:5", "E0382", "src/a.rs"),
        ("F401 [*] `os` imported but unused\n --> a.py:1:8", "F401", "a.py"),
        ("a.py:1:8: F401 [*] `os` imported but unused", "F401", "a.py"),
        ("a.py:3: error: Missing an annotation  [no-untyped-def]", "no-untyped-def", "a.py"),
        ("a.go:3:1: Error return value is not checked (errcheck)", "errcheck", "a.go"),
        ("a.rb:3:1: C: [Correctable] Style/For: Prefer each", "Style/For", "a.rb"),
        ("[warn] Code style issues found in 2 files.", "format", ""),
    ],
)
def test_a_finding_is_known_by_its_rule_also_behind_a_pipe(output, rule, path):
    for text in (output, output.replace("\n", "\r\n")):
        (error,) = errors_of("make lint 2>&1 | tail -30", text, failed=False)
        assert (error.kind.name, error.kind.is_rule, error.path) == (rule, True, path)


def test_a_warning_counts_only_where_it_fails_the_check():
    errors = errors_of("biome ci", f"{BIOME}\n× Some warnings were emitted while running checks.")
    assert [error.code.strip() for error in errors] == ["", "const first = items[0]!"]


def test_a_generic_type_error_is_known_only_by_its_names():
    first, second = (
        errors_of("tsc", f"a.ts(1,1): error TS2304: Cannot find name '{name}'.")[0]
        for name in ("tax", "cart")
    )
    assert first.kind != second.kind and not first.kind.is_rule


def test_a_common_exception_is_known_by_its_frame():
    total, tax = (errors_of("make", TRACEBACK.format(name))[0].kind for name in ("total", "tax"))
    assert not total.matches(tax)
    assert total.matches(kind_of("KeyError: 'rate'"))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat build.log | tail", ESLINT),
        ("cd x && gh run view 7 --log-failed | head -50", TRACEBACK),
        ("docker compose logs api | tail", TRACEBACK),
        ("pnpm test | tail", "TypeError: logged by a test\n Tests  9 passed (9)"),
        ("make lint", ESLINT),
    ],
)
def test_an_error_that_is_only_mentioned_is_none(command, output):
    assert not shows_error(command, output, failed=False)


def test_a_program_that_prints_fails_only_with_its_own_complaint():
    assert errors_of("cat a.log b.log", f"{TRACEBACK}\ncat: b.log: No such file or directory") == []
    (error,) = errors_of("gh pr diff 7 --stat", "Exit code 1\nunknown flag: --stat\n\nUsage: gh")
    assert error.line == "unknown flag: --stat"


def test_a_script_is_read_as_the_programs_that_it_starts():
    script = "cd ui && TZ=UTC npx vitest run 2>&1 | tail -5 && git commit -F - <<'E'\nmake; it\nE"
    assert [(c.launcher, c.task, c.folder, c.status_hidden) for c in calls_of(script)] == [
        ("TZ=UTC npx", "vitest", "ui", True),
        ("", "git commit", "ui", False),
    ]
