"""Whether a command builds, tests, checks or runs a project, and its lasting form."""

import re
from typing import Literal

from yesterlog.projections.commands.script import Call

Purpose = Literal["build", "test", "lint", "typecheck", "format", "run"]

_RUNNER = r"(?!git |gh |docker |brew |apt|kubectl |pip)\S+ "
_TASKS: dict[Purpose, str] = {
    "test": rf"pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest"
    rf"|{_RUNNER}(?:nex)?tests?",
    "typecheck": rf"tsc|mypy|pyright|cargo check|{_RUNNER}(?:type-?check|check[:-]types)",
    "format": rf"prettier|black|gofmt|oxfmt|swiftformat|{_RUNNER}(?:format|fmt)",
    "lint": r"eslint|oxlint|flake8|pylint|rubocop|swiftlint|golangci-lint|pre-commit"
    rf"|{_RUNNER}(?:lint|clippy|vet|check|verify)",
    "build": rf"make|xcodegen generate|{_RUNNER}(?:build|compile|package|assemble)",
    "run": rf"(?:cargo|go|dotnet|swift|flutter) run|{_RUNNER}(?:dev|start|serve)",
}
_PURPOSE = re.compile("|".join(f"(?P<{k}>(?:{v})(?:[:-][\\w:-]+)?)" for k, v in _TASKS.items()))
_ONLY_LOOKS = re.compile(
    r"(?:\s*+(?:cd|git|gh|ls|cat|grep|rg|sed|nl|find|echo|wc|head|tail|sqlite3|curl) "
    r"""(?:[^;&\n'"]++|&\d|'[^']*+'|"[^"]*+")*+(?:&&|[;\n]|$))++"""
)
_ASKS = frozenset({"--help", "-h", "--version", "--list", "--collect-only", "--dry-run", "-n"})
_SELECTS = frozenset({"-k", "-t", "-run", "--grep", "--testNamePattern", "--test", "--reporter"})
_ONE_OFF = re.compile(
    r"""-(?:only|skip)-testing.*|--reporter=.*|--tb=.*|--nocapture|--verbose|--quiet|-quiet|-[vqxs]+
    |--lf|[^-].*\.(?:py|[cm]?[jt]sx?|go|rs|rb|md|swift)["']?""",
    re.VERBOSE,
)
_WHOLE = frozenset({"run", ".", "./...", "test", "tests", "test/", "tests/", "discover"})
_LONGEST = 160


def may_have_a_purpose(script: str) -> bool:
    """Most scripts only look around, and are passed over without being parsed."""
    return bool(script) and not _ONLY_LOOKS.fullmatch(script)


def purpose_of(call: Call) -> Purpose | None:
    match = _PURPOSE.fullmatch(call.task)
    return match.lastgroup if match and _ASKS.isdisjoint(call.words) else None  # type: ignore[return-value]


def lasting_form(call: Call, purpose: Purpose) -> str:
    """Without the choice of tests and files, or how much to print. Empty if nothing would last."""
    kept, task = [call.words[0]], call.task.split()
    for before, word in zip(call.words, call.words[1:], strict=False):
        is_value = before.startswith("-") and "=" not in before and before in kept[-1:]
        is_value = is_value and before not in ("--", "--lib", "--run")
        is_filter = purpose == "test" and not (is_value or word[0] == "-" or word in _WHOLE)
        selects = purpose == "test" and (word in _SELECTS or before in _SELECTS or "::" in word)
        if word in task or not (selects or is_filter or _ONE_OFF.fullmatch(word)):
            kept.append(word)
    text = " ".join((call.launcher, *kept)).strip().removesuffix(" --")
    return "" if len(text) > _LONGEST or "$" in text or "\n" in text else text
