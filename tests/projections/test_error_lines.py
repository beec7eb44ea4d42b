import pytest

from yesterlog.projections.error_lines import MAX_LINE_LENGTH, error_lines, error_signature

ERRORS = """\
ModuleNotFoundError: No module named 'yaml'
django.db.utils.OperationalError: no such table: shop_order
psycopg2.errors.UndefinedTable: relation "orders" does not exist
E       assert 3 == 4
E   KeyError: 'rate'
FAILED tests/test_tax.py::test_rounding - AssertionError: 3 != 4
billing/tax.py:12: error: Incompatible return value type
TypeError: Cannot read properties of undefined (reading 'map')
Error: listen EADDRINUSE: address already in use :::3000
Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod'
npm ERR! code ERESOLVE
src/app.ts(4,7): error TS2322: Type 'string' is not assignable to type 'number'.
./main.go:14:2: undefined: parseRate
panic: runtime error: index out of range [5] with length 3
--- FAIL: TestRate (0.00s)
error[E0382]: borrow of moved value: `rates`
error: externally-managed-environment
Exception in thread "main" java.lang.NullPointerException
Caused by: java.sql.SQLException: Connection is closed
[ERROR] /src/Tax.java:[12,5] cannot find symbol
tax.c:3:10: fatal error: rates.h: No such file or directory
tax.c:(.text+0x1a): undefined reference to `rate'
bash: line 1: pnpm: command not found
zsh: command not found: pnpm
sh: 1: pnpm: not found
Segmentation fault (core dumped)
fatal: not a git repository (or any of the parent directories): .git
CONFLICT (content): Merge conflict in billing/tax.py
make: *** [Makefile:12: test] Error 2
2026-03-04 10:15:02,120 ERROR pool exhausted after 30s
curl: (7) Failed to connect to localhost port 8080"""

SOURCE_CODE = """\
class TaxError(Exception):
    raise ValueError("rate must be positive")
    except KeyError: pass
    except (OSError, ValueError) as error:
        ValueError: If the rate is negative.
    # TypeError: raised for strings
  throw new Error("no rate: " + id);
  error: string;
  error: Error | null
  error: "Not found",
  onError: (error) => report(error),
  ValidationError: ValidationError,
    logger.error("fatal: %s", reason)
    if err != nil { panic(err) }
    42→    raise ValueError("bad")
billing/tax.py:12:    raise ValueError("bad")
tests/test_tax.py::test_error_is_raised PASSED
Found 0 errors.
tax.c:3:10: warning: unused variable"""


@pytest.mark.parametrize("line", ERRORS.splitlines())
def test_an_error_is_found_among_other_output(line):
    assert error_lines(f"Starting\n{line}\r\nDone in 2s\n") == [line]


@pytest.mark.parametrize("line", SOURCE_CODE.splitlines())
def test_a_line_that_only_speaks_of_errors_is_not_one(line):
    assert error_lines(line) == []


def test_causes_come_before_verdicts_and_repeats_are_dropped():
    output = (
        "--- FAIL: TestRate\n" + "E   KeyError: 'rate'\n" * 200 + "KeyError: 'rate'\npanic: no rate"
    )
    assert error_lines(output) == ["E   KeyError: 'rate'", "panic: no rate", "--- FAIL: TestRate"]
    assert error_lines(output, limit=1) == ["E   KeyError: 'rate'"]


def test_colours_are_dropped_and_long_lines_cut():
    assert error_lines("\x1b[31merror\x1b[0m: no such rate") == ["error: no such rate"]
    assert len(error_lines("KeyError: " + "x" * 10**6)[0]) == MAX_LINE_LENGTH


def test_a_rust_panic_comes_with_its_reason():
    (line,) = error_lines("thread 'main' panicked at src/main.rs:4:5:\nno rate for DE\nnote: run")
    assert line.endswith("no rate for DE")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/a/tax.c:3:10: error: expected ';'", "src/vat.c:91:2: error: expected ';'"),
        ("E   KeyError: 'rate'", "FAILED tests/test_tax.py::test_de - KeyError: 'rate'"),
        ("sqlite3.OperationalError: database is locked", "OperationalError: database is locked"),
        ("TypeError: <Rate at 0x7f3a2c10> is odd", "TypeError: <Rate at 0x55d0e8a0> is odd"),
        ("TimeoutError: no reply in 30.5s", "TimeoutError: no reply in 200 ms"),
        ("dial tcp 10.0.0.5:5432: i/o timeout", "dial tcp 10.0.3.17:5432: i/o timeout"),
        ("OSError: cannot open '/tmp/x1/out'", "OSError: cannot open '/home/b/shop/out.csv'"),
        ("bash: line 3: pnpm: command not found", "/bin/bash: pnpm: command not found"),
        ("2026-03-04 10:15:02 ERROR pool is full", "2026-05-01T08:00:00Z ERROR pool is full"),
    ],
)
def test_the_same_error_elsewhere_has_the_same_signature(one, other):
    assert error_signature(one) == error_signature(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("KeyError: 'rate'", "KeyError: 'total'"),
        ("KeyError: 'rate'", "AttributeError: 'rate'"),
        ("ImportError: No module named 'a.b'", "ImportError: No module named 'a.c'"),
        ("Error: Cannot find module './tax.js'", "Error: Cannot find module './vat.js'"),
        ("HTTPError: 404 for /api/orders", "HTTPError: 500 for /api/orders"),
        ("HTTPError: 404 for /api/orders", "HTTPError: 404 for /api/users"),
        ("error[E0382]: bad value", "error[E0499]: bad value"),
        ("bash: pnpm: command not found", "bash: cargo: command not found"),
        ("E   assert 1234567 == 0", "E   assert 7654321 == 0"),
        ("dial tcp 127.0.0.1:5432: refused", "dial tcp 127.0.0.1:6379: refused"),
    ],
)
def test_different_errors_have_different_signatures(one, other):
    assert error_signature(one) != error_signature(other)
