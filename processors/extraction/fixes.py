"""A fix: a command fails, something changes, and the command passes."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from yesterlog.processors.extraction.actions import Action, short_path, stated_errors
from yesterlog.processors.extraction.sentences import shorten
from yesterlog.projections.error_lines import error_signature

_LONGEST_COMMAND = 200
_MOST_FILES = 4
_LONGEST_SNIPPET = 160
_FAILED_WITH = "` failed with: "
# What a compiler says about code that is half written.
_SLIP = re.compile(
    r"SyntaxError|IndentationError|NameError|\.go:\d+:\d+: (?!.*\(\w+\)$)|error TS\d|error\[E\d"
)
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|tests?\.py|[^/]*(?:_test|\.test|\.spec)\.\w+)$")


class Fix(NamedTuple):
    text: str
    steps: tuple[Action, ...]
    """The failure, the changes and the pass."""


def find_fix(earlier: Sequence[Action], latest: Action) -> Fix | None:
    """The fix that the latest action of a session confirms, if it confirms one."""
    if not latest.is_check or "\n" in latest.command or len(latest.command) > _LONGEST_COMMAND:
        return None
    runs = [index for index, action in enumerate(earlier) if action.program == latest.program]
    if not runs or not earlier[runs[-1]].failed or not latest.passed:
        return None
    # Only the last failure: what was changed before it did not help, or cured another error.
    before, failure, since = earlier[: runs[-1]], earlier[runs[-1]], earlier[runs[-1] + 1 :]
    if failure.error is None:
        return None
    heading = f"`{failure.command}{_FAILED_WITH}{failure.error}\n"
    edits = _lasting_edits(before, failure, since)
    repairs = [action for action in since if action.is_repair][-2:]
    files = list(dict.fromkeys(file for edit in edits for file in edit.changed_files))
    if len(files) > _MOST_FILES:
        return None  # too much changed to tell what helped
    changes = [f"running `{shorten(repair.command, 120)}`" for repair in repairs]
    if files:
        changes.append(f"changing {', '.join(map(short_path, files))}{_snippet(edits)}")
    if changes:
        text = f"{heading}It passed after {' and '.join(changes)}"
        return Fix(text, (failure, *repairs, *edits, latest))
    if latest.command not in (failure.command, latest.program):
        return Fix(f"{heading}It passed as `{latest.command}`", (failure, latest))
    return None


def error_signatures(output: str) -> set[str]:
    """Those of the errors in a command's output that say enough to be recognised again."""
    signatures = map(error_signature, stated_errors(output))
    return {signature for signature in signatures if " " in signature}


def cures(fix: str, signatures: Collection[str]) -> bool:
    """Whether a fix's text names one of these errors. A user's own note may quote it anywhere."""
    if error := fix.partition("\n")[0].partition(_FAILED_WITH)[2]:
        return error_signature(error) in signatures
    quoted = error_signature(fix)
    return any(signature in quoted for signature in signatures)


def _lasting_edits(
    before: Sequence[Action], failure: Action, since: Sequence[Action]
) -> list[Action]:
    """The edits, less those that only mend the agent's own work in progress."""
    touched = {file for action in before for file in action.changed_files}
    written = {file for a in before if a.wrote_whole_file for file in a.changed_files}
    slip = bool(_SLIP.search(failure.error or ""))

    def in_progress(file: str) -> bool:
        runs_it = PurePosixPath(file).name in failure.command
        return file in touched and (
            slip or file in written or runs_it or bool(_TEST_FILE.search(file))
        )

    return [action for action in since if not all(map(in_progress, action.changed_files))]


def _snippet(edits: Sequence[Action]) -> str:
    lines = [line for edit in edits for line in edit.new_lines()]
    return f": `{shorten(' '.join(lines), _LONGEST_SNIPPET)}`" if lines else ""
