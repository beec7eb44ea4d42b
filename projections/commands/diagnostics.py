"""What linters and compilers report: the rule, the message, the file and the line of code."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

FORMAT = "format"
CLIPPY = "clippy"
_MOST_OF_A_FORM = 40
_CHARS_AFTER = 1200

_PLACE = r"(?P<path>[^\s:(]+\.\w+)[:(](?P<row>\d+)(?:[:,]\d+)?\)?"
_ARROW = rf"(?:\n *--> {_PLACE})"
# A form is searched for only in an output that holds its hint.
_FORMS = tuple(
    (hint, re.compile(rf"(?m)^[ \t]*(?:{form})"))
    for hint, form in (
        # Biome, Oxlint and ESLint.
        (
            "━",
            rf"{_PLACE} (?P<rule>(?:lint|assist|suppressions)/[\w/]+).*"
            r"(?:\n\s*(?:(?P<warning>[!⚠iℹ])|[×✖]) (?P<message>.+))?",
        ),
        ("): ", rf"[×x] (?P<rule>[\w-]+\([\w/-]+\)): (?P<message>.+)(?:\s+\S+\[{_PLACE})?"),
        ("  error  ", r"(?P<row>\d+):\d+ +error +(?P<message>\S.*?\S)  +(?P<rule>[@\w/-]+)$"),
        # TypeScript, Rust and Clippy.
        ("error TS", rf"{_PLACE}(?::| -) error (?P<rule>TS\d+): (?P<message>.+)"),
        ("error[", rf"error\[(?P<rule>E\d+)\]: (?P<message>.+){_ARROW}?"),
        (
            "clippy",
            rf"error: (?!could not|aborting|package ID|unexpected a)(?P<message>.+){_ARROW}?",
        ),
        # Ruff, Flake8, Pylint and RuboCop.
        ("--> ", rf"(?P<rule>[A-Z]{{1,5}}\d{{3,4}}) (?:\[\*\] )?(?P<message>.+){_ARROW}"),
        (".py:", rf"{_PLACE}: (?P<rule>[A-Z]{{1,5}}\d{{3,4}}):? (?:\[\*\] )?(?P<message>.+)"),
        (".rb:", rf"{_PLACE}: [CWE]: (?:\[\w+\] )?(?P<rule>\w+/\w+): (?P<message>.+)"),
        # Mypy, Pyright, GCC, SwiftLint and golangci-lint.
        (" error: ", rf"{_PLACE}(?::| -) error: (?P<message>.+) [\[(](?P<rule>[\w,=-]+)[\])]$"),
        (".go:", rf"{_PLACE}: (?P<message>.+) \((?P<rule>[a-z]\w+)\)$"),
    )
)
_UNFORMATTED = re.compile(
    r"Code style issues found|Format issues found|Formatter would have printed|[Ww]ould reformat:? "
    r"|Diff in \S+\.rs| format ━"
)
_UNFORMATTED_HINTS = ("issues found", "Formatter would", "ould reformat", "Diff in ", " format ━")
_WARNINGS_FAIL = "Some warnings were emitted"
_FILE_HEADING = re.compile(r"(?m)^(\S+\.\w+)$")
_RULE_HELP = re.compile(r"rust-clippy/\S+#")


class Diagnostic(NamedTuple):
    rule: str
    message: str
    path: str = ""
    code: str = ""
    """The offending line, if the output shows it."""


def diagnostics(output: str, *, from_clippy: bool = False) -> Iterator[Diagnostic]:
    """The errors, without the warnings. Clippy's look like any other's unless it is named."""
    from_clippy = from_clippy or ("rust-clippy" in output and bool(_RULE_HELP.search(output)))
    for hint, form in _FORMS:
        if from_clippy if hint == CLIPPY else hint in output:
            for match in islice(form.finditer(output), _MOST_OF_A_FORM):
                if not match.groupdict().get("warning") or _WARNINGS_FAIL in output:
                    yield _diagnostic(match, output)
    if any(hint in output for hint in _UNFORMATTED_HINTS) and _UNFORMATTED.search(output):
        yield Diagnostic(FORMAT, "files are not formatted")


def _diagnostic(match: re.Match[str], output: str) -> Diagnostic:
    found = match.groupdict()
    path = found.get("path") or ""
    if "path" not in found:
        path = "".join(_FILE_HEADING.findall(output, 0, match.start())[-1:])
    shown = (line.partition(f"{found['row']} ") for line in _lines_after(match, output))
    code = next((c[1:] for lead, _, c in shown if not lead.strip(" >") and c[:1] in ("│", "|")), "")
    return Diagnostic(found.get("rule") or CLIPPY, (found["message"] or "").strip(), path, code)


def _lines_after(match: re.Match[str], output: str) -> list[str]:
    return output[match.end() : match.end() + _CHARS_AFTER].splitlines()[:12]
