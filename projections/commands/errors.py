"""Whether a command's result shows an error, and which errors are of one kind."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from yesterlog.projections.commands.diagnostics import CLIPPY, diagnostics
from yesterlog.projections.commands.script import Call, calls_of
from yesterlog.projections.error_lines import (
    MAX_LINE_LENGTH,
    error_lines,
    error_signature,
    without_colour,
)

_CHARS_READ = 60_000
_SHORT_OUTPUT = 200
_MOST_LINES = 4

# What Turborepo, pnpm and Bun put before each line of a workspace's output.
_WORKSPACE = re.compile(
    r"(?m)^(?:[@\w/-]+(?::[a-z][\w-]*)+"
    r"|[@\w/.-]+ (?:lint|build|test|typecheck|check)[\w:-]*):(?: |$)"
)
_EXIT_CODE = re.compile(r"\AExit code:? \d+\s*")
# A passing run may log errors too, so behind a pipe only these prove a failure.
_PROOF = re.compile(
    r"""\n[ \t\u2009]*+(?:Traceback\ \(most|FAILED\b|FAIL\b|---\ FAIL|npm\ (?:ERR!|error)|ELIFECYCLE
    |ERR_PNPM|(?:error(?:\[\w+\])?|fatal):\ |\*\*\ \w+\ FAILED|make.{0,4}:\ \*\*\*|Failed:\ {2}
    |unknown\ (?:flag|command)|Found\ [1-9]\d*\ error|\S+\.go:\d+:\d+:\ |Node\.js\ v\d
    |\S+\ (?:-\ )?error(?::|\ TS)\ ?|\S+:\ No\ module\ named|\S+\ (?:.{0,30}\ )?command\ not\ found
    |(?:=+\ |Tests?:?\ +|Test\ Files\ +|test\ result:.*\ |✖.*\()?
    [1-9]\d*\ (?:fail(?:ed)?|errors?)\b)""",
    re.VERBOSE,
)
_REFUSAL = re.compile(
    r"""(?im)^[ \t]*+(?:(?:\w++:\ )?(?:unknown|unrecognized|invalid)\ (?:json\ |shorthand\ )?
    (?:flag|option|command|argument|field)|accepts\ at\ most|the\ following\ paths\ are\ ignored
    |.{0,40}\b(?:missing\ script:|cannot\ find\ dependency|err_pnpm_\w+)|graphql:\ ).*""",
    re.VERBOSE,
)
_NOT_INSTALLED = re.compile(r"command not found|: not found$")
_WRAPPER = re.compile(
    r"""(?i)command\ failed|exited\ (?:with|\(\d)|exit\ (?:code|status)|could\ not\ compile
    |aborting\ due\ to|test\ failed|^make.{0,4}:\ \*\*\*\ \[|run\ failed|^npm\ error\ code
    |recursive_run_first_fail|failed\ to\ push\ some|tool_use_error|^warning:\ could\ not\ open""",
    re.VERBOSE,
)
_RULE = re.compile(r" \[([^\s\]]+)\]$")
# These codes say only that two pieces of code disagree, so the names in the message matter.
_GENERIC_RULE = re.compile(
    r"""TS(?:1005|1128|230[457]|2322|2339|2345|2353|2367|255[1-4]|2561|2724|27(?:39|40|41|69))
    |E0(?:061|063|119|277|282|308|412|425|432|433|560|599|603|609)|F821|E999|typecheck|arg-type
    |assignment|attr-defined|call-arg|name-defined|return-value|import-\w[\w-]+|misc""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"`[^`]*`")
_GIT = re.compile(r"fatal: |error: (?:the branch|cannot open|pathspec) ")
_NAMED = re.compile(r"'[^' ]+'")
_GENERIC_EXCEPTION = re.compile(r"\b(?:Type|Key|Index|Value|Attribute|Range)Error: ")
_PYTHON_FRAME = re.compile(r'File "[^"\n]+", line \d+, in (\w+)')
_NODE_FRAME = re.compile(r"\s+(?:at (?:async )?|❯ )([\w.$]+) ")
_FRAME = re.compile(r" \(in ([\w.$]+)\)$")


class Kind(NamedTuple):
    """What two errors share if the same change may cure both."""

    name: str
    """A rule or a code, or else the message without what differs between runs."""
    frame: str = ""
    is_rule: bool = False

    def matches(self, other: "Kind") -> bool:
        frames_agree = self.frame == other.frame or not (self.frame and other.frame)
        return self.name == other.name and frames_agree


class Error(NamedTuple):
    line: str
    """The message, followed by its `[rule]` or `(in function)`."""
    path: str = ""
    code: str = ""
    """The offending line of the file, if the output shows it."""

    @property
    def kind(self) -> Kind:
        return kind_of(self.line)


def shows_error(command: str, output: str, *, failed: bool | None) -> bool:
    """Whether a command went wrong. `failed` is what its exit status says, or None with no status.

    A pipe may hide a failure, and a file or a log that is printed may mention one.
    """
    if failed:
        return True
    calls = calls_of(command)
    hidden = any((call.status_hidden or failed is None) and not call.only_prints for call in calls)
    if calls and not hidden:
        return False
    text = _plain(output)
    return bool(_PROOF.search(f"\n{text}")) or any(diagnostics(text))


def errors_of(command: str, output: str, *, failed: bool | None = True) -> list[Error]:
    """The errors of a command's own, each linter's finding included. The command may be empty."""
    if not shows_error(command, output, failed=failed):
        return []
    text, calls = _plain(output), calls_of(command)
    if calls and all(call.only_prints for call in calls):
        return [Error(line) for line in _complaints(text, calls)]
    found = [
        Error(f"{each.message[:200] or 'error'} [{each.rule}]", each.path, each.code)
        for each in diagnostics(text, from_clippy=CLIPPY in command)
    ]
    return found or [Error(_with_frame(line, text)) for line in _stated(text, bool(failed))]


@lru_cache(maxsize=1024)
def kind_of(line: str) -> Kind:
    if rule := _RULE.search(line):
        message = line[: rule.start()]
        if rule[1] == CLIPPY:
            return Kind(_QUOTED.sub("`…`", message), is_rule=True)
        if _GENERIC_RULE.fullmatch(rule[1]):
            return Kind(error_signature(line))
        return Kind(rule[1], is_rule=True)
    if frame := _FRAME.search(line):
        return Kind(error_signature(line[: frame.start()]), frame[1])
    # Git's complaint is the same whichever branch or file it names.
    return Kind(error_signature(_NAMED.sub("'…'", line) if _GIT.match(line) else line))


def _plain(output: str) -> str:
    if len(output) > _CHARS_READ:
        output = f"{output[: _CHARS_READ // 2]}\n{output[-_CHARS_READ // 2 :]}"
    return _WORKSPACE.sub("", _EXIT_CODE.sub("", without_colour(output).replace("\r\n", "\n")))


def _stated(text: str, failed: bool) -> list[str]:
    """A short output of a command that failed is its error, whatever its form."""
    lines = [*_REFUSAL.findall(text)[:1], *error_lines(text, _MOST_LINES)]
    if not lines and failed and len(text) <= _SHORT_OUTPUT:
        lines = [" ".join(dict.fromkeys(text.splitlines()))]
    tidy = (" ".join(line.split())[:MAX_LINE_LENGTH] for line in lines)
    return [line for line in dict.fromkeys(tidy) if " " in line and not _WRAPPER.search(line)]


def _complaints(text: str, calls: Sequence[Call]) -> Iterator[str]:
    """What a program that prints files says about how it was called, rather than what it prints."""
    lines = text.strip().splitlines()
    is_a_client = any(" " in call.task for call in calls)
    for line in lines[:1]:
        own = _REFUSAL.match(line) or _NOT_INSTALLED.search(line)
        if own or (is_a_client and (len(lines) <= 3 or line.startswith("fatal: "))):
            yield from _stated(line, failed=len(lines) == 1)


def _with_frame(line: str, text: str) -> str:
    """The same `KeyError` in another function is another error."""
    if not (exception := _GENERIC_EXCEPTION.search(line)):
        return line
    before, _, after = text.partition(line[exception.start() :])
    node = _NODE_FRAME.match(after)
    frames = [node[1]] if node else _PYTHON_FRAME.findall(before[-1000:])
    return f"{line} (in {frames[-1]})" if frames else line
