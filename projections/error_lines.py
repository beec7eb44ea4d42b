"""The lines of a tool's output that state an error, and what makes two errors the same."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Any

MAX_LINE_LENGTH = 300
_MAX_LINES_WEIGHED = 500

# Each pattern describes a line from its start: source code has the same words further in.
_PLACE = r"[\w./\\@+~<>-]+(?::\\[\w.\\-]+)?(?::\d+(?::\d+)?|\(\d+(?:,\d+)?\)|:\[\d+,\d+\])"
_EXCEPTION = (
    r"(?:[\w$]+\.)*(?:[A-Z]\w*)?"
    r"(?:Error|Exception|DoesNotExist|NotFound|Timeout|Expired|Denied|Refused|Violation|Exceeded)"
)
_SYSTEM_ERROR = (
    r"(?i:command not found|no such file or directory|permission denied|connection refused"
    r"|address already in use|no space left on device|operation not permitted|is a directory"
    r"|not a directory|read-only file system|too many open files|cannot allocate memory"
    r"|illegal option|no matches found"
    r"|syntax error|unbound variable|bad substitution|invalid option|unrecognized option"
    r"|could not resolve host|failed to connect|connection timed out|cannot execute|file exists"
    r"|no module named|undefined reference to|segmentation fault|directory not empty)"
)
_CAUSES = (
    # Python, Node and Java exceptions, and pytest's explanations.
    rf'(?:Uncaught |Caused by: |Exception in thread "[^"\n]*" |Unhandled exception\. )?'
    rf"{_EXCEPTION}(?: \[\w+\])?: +\S",
    r"(?:Caused by: |Exception in thread .* )?(?:[a-z]\w*\.)+[A-Z]\w*(?:Error|Exception)\r?$",
    r"(?:[a-z_]\w*\.)+(?:exceptions|errors|exc)\.[A-Z]\w*: \S",
    rf"E +(?:{_EXCEPTION}\b|(?:\w+\.)+[A-Z]\w*: |assert |Failed: |fixture '.*' not found)",
    # Compilers, linkers and type checkers.
    rf"{_PLACE}(?::| -) (?:fatal )?error\b",
    rf"{_PLACE}: [EF]\d+:? [A-Z`]",
    r"[\w./\\-]+\.go:\d+:\d+: \S",
    # Rust, Go, git, package managers, databases and logs.
    r"(?:error|fatal|fatal error|panic|ERROR|FATAL|FATAL ERROR|PANIC)(?:\[\w+\]| TS\d+)?: +\S",
    r"(?:[\w./-]+|docker: Error response from daemon): (?:fatal |ERROR|FATAL|[Ee]rror)\w*: +\S",
    r"(?:docker: )?Error response from daemon: |Cannot connect to the Docker daemon",
    r"thread '.*'(?: \(\d+\))? panicked at ",
    r"CONFLICT \(|! \[(?:remote )?rejected\]|E: [A-Z]|ERROR \d+ \(\w+\)",
    r"npm (?:ERR!|error) (?:code E|[A-Z][A-Za-z]+ \S)|ERR_PNPM_\w+",
    r"(?:\[?\d[\d:.,/TZ+ -]+\]? +)\[?(?:ERROR|FATAL|CRITICAL)\b.*[a-z]",
    r"\[(?:ERROR|FATAL)\] +\S|(?:ERROR|CRITICAL):[\w.]+:\S",
    # Shells and system tools.
    rf"[\w./@\[\]()-]+(?::[\w.+()]+){{0,2}}: (?:.*[ :])?{_SYSTEM_ERROR}",
    r"[\w./-]*sh: .*: not found|(?:Segmentation fault|Bus error)(?: \(core dumped\)|: \d+|\r?$)",
    r"curl: \(\d+\) |make(?:\[\d+\])?: \*\*\* No ",
    r"(?:listen|dial) (?:tcp|udp|unix).*: [a-z]|'.*' is not recognized as ",
    r"<tool_use_error>",
)
# These say that something failed but not why, so they come after the causes.
_VERDICTS = (
    r"(?:FAILED|ERROR) [\w./-]+(?:::|\.py\b)|(?:FAIL|ERROR): \w+ \(|--- FAIL: |FAIL +[\w./-]+\.\w",
    r"make(?:\[\d+\])?: \*\*\* |test \S+ \.\.\. FAILED|(?:AssertionError|KeyboardInterrupt)\r?$",
    r"error: (?:could not compile|aborting due to|test failed|failed to push some refs)",
    r"[Ee]rror: (?:Command failed|Process completed with exit code|[Ee]xit code)",
)
_VERDICT = re.compile("|".join(_VERDICTS))
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Object literals, annotations and docstrings: `error: string;`, `ValueError: If x is empty.`
_SOURCE_CODE = re.compile(
    r"""(?:error|fatal|panic|ERROR|FATAL|Error):\ +(?:
            [\w.<>\[\]|&?:]+(?:\ \|\ \w+)*(?:\ =\ .*|[,;]|\ ?\{)?$ (?<![a-z]-[a-z])
            | .*[,;{(]$ | ["'`][^"'`]*["'`]$)
        | \w+:\ +[\w.]+[,;]$
        | [\w.]+:\ +(?:If|When|Raised|Thrown|if|when)\ """,
    re.VERBOSE,
)
_PREFIX = re.compile(
    rf"""^(?:E\ +|Uncaught\ |Caused\ by:\ |Exception\ in\ thread\ "[^"]*"\ |<tool_use_error>
        |(?:FAILED|ERROR)\ \S+\ -\ (?={_EXCEPTION}|assert)
        |(?:/[\w/]*)?(?:(?:ba|z|da)?sh|\(eval\)):\ ?(?:line\ )?(?:\d+:\ )?
        |/[\w./-]*/(?=[\w.-]+:\ ))
        |^(?:[a-z_]\w*\.)+(?=[A-Z]\w*(?::|$))""",
    re.VERBOSE,
)
_INCIDENTALS = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d[\d:.,]*(?:Z|[+-]\d\d:?\d\d)?)?", "<time>"),
        (r"\b\d\d:\d\d:\d\d(?:[.,]\d+)?", "<time>"),
        (
            r"\b0x[0-9a-fA-F]{5,}|\b[0-9a-f]{8}-[0-9a-f-]{27}|\b(?=[a-f]*\d)(?!\d+\b)[0-9a-f]{7,}\b",
            "<id>",
        ),
        (r"\b(?:\d+[hm])*\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|(?:milli)?seconds?|minutes?)\b", "<t>"),
        (r"\b\d+(?:\.\d+){3}\b|\blocalhost\b|\[::1?\]|::1(?=:)", "<host>"),
        # A low port tells which service it was; a high one is picked anew each time.
        (r"(?<=<host>):[3-6]\d{4}\b", ""),
        (r"[\w.:/\\@+~-]*\.[A-Za-z]\w*(?::\d+(?::\d+)?|\(\d+,\d+\)|:\[\d+,\d+\])", "<path>"),
        # A module's or a route's name is the very error, so only paths of files are left out.
        (
            r"(?<!module ['\"])(?<!resolve ['\"])(?<![\w.:/\\@+~-])(?:[A-Z]:)?"
            r"(?:[\w.@+~-]*[/\\][\w./\\@+~-]*\.[A-Za-z]\w*"
            r"|(?:~|/(?:home|Users|tmp|var|usr|opt|etc|srv|root|private|mnt))/[\w./@+~-]*)",
            "<path>",
        ),
        (r"(?i)\b(line|column|col|char|position|offset|pid|process|goroutine)[ =]\d+", r"\1"),
        (r"(?<=Makefile):\d+|(?<=') \(\d+\)(?= panicked)|</tool_use_error>", ""),
    )
)


def error_lines(text: str, limit: int = 3) -> list[str]:
    """Up to `limit` different errors that the output states: causes, then bare failures."""
    causes: dict[str, str] = {}
    verdicts: dict[str, str] = {}
    for line in islice(_stated(text), _MAX_LINES_WEIGHED):
        if len(causes) >= limit:
            break
        if _VERDICT.match(line):
            if len(verdicts) < 2 * limit:
                verdicts.setdefault(error_signature(line), line)
        elif not _SOURCE_CODE.match(line):
            causes.setdefault(error_signature(line), line)
    unexplained = [line for signature, line in verdicts.items() if signature not in causes]
    return [*causes.values(), *unexplained][:limit]


@lru_cache(maxsize=1024)
def error_signature(line: str) -> str:
    """The error without what differs between runs: paths, line numbers, addresses, durations."""
    line = _COLOUR.sub("", line).strip()[:MAX_LINE_LENGTH]
    # Twice: the runner's prefix, then the exception's module.
    line = _PREFIX.sub("", _PREFIX.sub("", line))
    for pattern, replacement in _INCIDENTALS:
        line = pattern.sub(replacement, line)
    return " ".join(line.casefold().split()).rstrip(".")


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def _stated(text: str) -> Iterator[str]:
    data = without_colour(text).encode(errors="replace")
    for match in _error_line().finditer(data):
        start, end = match.span()
        line = data[start:end].strip()
        if line.startswith(b"thread '") and line.endswith(b":"):
            # Rust gives the reason for a panic on the next line.
            line += b" " + data[end + 1 : end + MAX_LINE_LENGTH].partition(b"\n")[0]
        yield line.decode(errors="ignore")[:MAX_LINE_LENGTH].rstrip()


@cache
def _error_line() -> Any:
    # RE2 tries all the patterns in one pass, in linear time whatever the output holds.
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(rf"(?m)^[ \t]*(?:{'|'.join(_CAUSES + _VERDICTS)}).*".encode(), options)
