"""A fix: a command fails, something changes, and the command passes."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from yesterlog.processors.learning.actions import (
    Action,
    short_path,
    split_launcher,
    stated_errors,
)
from yesterlog.processors.learning.sentences import shorten
from yesterlog.projections.error_lines import error_signature

_LONGEST_COMMAND = 160
_MOST_CHANGES = 4
_LONGEST_SNIPPET = 160
_FAILED_WITH = "` failed with: "
_PASSED_AS = "It passed as `"
_SCRATCH_NAME = re.compile(r"test|debug|repro|verify|check|demo|tmp|scratch")
_PROSE_FILE = re.compile(r"\.(?:md|rst)$")
_TEST_FILE = re.compile(r"(?:^|/)(?:tests?/|test_|tests?\.py)|(?:_test|\.test|\.spec)\.\w+$")
_CONFIG_FILE = re.compile(
    r"(?:\.(?:toml|ya?ml|json|ini|cfg|txt|env|mod|lock)|file|conftest\.py|\.config\.\w+)$"
)
_WRONG_FOLDER = re.compile(r"\bcd:|can't open file|file or directory not found")


class Fix(NamedTuple):
    text: str
    steps: tuple[Action, ...]
    """The failure, the changes and the pass."""


def find_fixes(earlier: Sequence[Action], latest: Action) -> Iterator[Fix]:
    """The fixes that the latest action of a session confirms."""
    if not latest.is_check:
        return
    # A command that ended in the background saw only what was done before it began.
    earlier = list(takewhile(lambda a: a.envelope.id not in latest.envelope.causes, earlier))
    runs = [i for i, action in enumerate(earlier) if action.is_check and action.task == latest.task]
    if not runs or not earlier[runs[-1]].failed or not latest.passed:
        return
    failures = list(takewhile(lambda index: earlier[index].failed, reversed(runs)))[::-1]
    # On the way, each install may have cured one error and uncovered the next.
    for first, second in pairwise(failures):
        failure, retry, between = earlier[first], earlier[second], earlier[first + 1 : second]
        error = _cured_error(failure, retry, latest)
        installs = [action for action in between if action.is_repair]
        if error and failure.command == retry.command and _only_cure(installs, between):
            text = f"{_heading(failure, error)}That error went away after {_running(installs)}"
            yield Fix(text, (failure, *installs, retry, latest))
    if error := _cured_error(earlier[failures[-1]], latest):
        first_seen = next((i for i in failures if error in earlier[i].errors), failures[-1])
        before, since = earlier[:first_seen], earlier[failures[-1] + 1 :]
        yield from _last_fix(before, earlier[failures[-1]], error, since, latest)


def gist(text: str) -> str:
    """A memory's text, less what differs when the same fix is found again."""
    heading, _, cure = text.partition("\n")
    if _FAILED_WITH not in heading:
        return text
    if cure.startswith(_PASSED_AS):
        # "Start it this way" is one lesson, however many errors the other way gives.
        return split_launcher(cure.removeprefix(_PASSED_AS))[0]
    return f"{error_signature(heading.partition(_FAILED_WITH)[2])} {cure}"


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


def _last_fix(
    before: Sequence[Action], failure: Action, error: str, since: Sequence[Action], latest: Action
) -> Iterator[Fix]:
    """What was changed before the last failure did not help, or cured another error."""
    heading = _heading(failure, error)
    changed = [file for action in since for file in action.changed_files]
    files = _lasting_changes(before, since, failure.command)
    edits = [action for action in since if not set(action.changed_files).isdisjoint(files)]
    repairs = [action for action in since if action.is_repair]
    if failure.launcher != latest.launcher:
        # With other changes as well, there is no telling which helped.
        if latest.launcher and not repairs and not changed:
            text = f"{heading}{_PASSED_AS}{shorten(latest.command, _LONGEST_COMMAND)}`"
            yield Fix(text, (failure, latest))
    elif files and len(files) + len(repairs) <= _MOST_CHANGES:
        paths = ", ".join(short_path(file, latest.envelope.project) for file in files)
        snippet = _snippet(edits)
        if not snippet and any(name in failure.command for name in _written(before)):
            return  # with neither the script nor the code, nothing is left to use
        changing = f"changing {paths}{snippet}"
        cure = f"{_running(repairs)} and {changing}" if repairs else changing
        yield Fix(f"{heading}It passed after {cure}", (failure, *repairs, *edits, latest))
    elif _only_cure(repairs, since):
        yield Fix(f"{heading}It passed after {_running(repairs)}", (failure, *repairs, latest))


def _cured_error(failure: Action, *later: Action) -> str | None:
    gone = (line for line in failure.errors if not any(line in run.errors for run in later))
    error = next(gone, None)
    return None if error is None or _WRONG_FOLDER.search(error) else error


def _only_cure(repairs: Sequence[Action], actions: Sequence[Action]) -> bool:
    return 0 < len(repairs) <= 2 and not any(action.changed_files for action in actions)


def _heading(failure: Action, error: str) -> str:
    return f"`{shorten(failure.command, _LONGEST_COMMAND)}{_FAILED_WITH}{error}\n"


def _running(repairs: Sequence[Action]) -> str:
    commands = dict.fromkeys(shorten(repair.command, _LONGEST_COMMAND) for repair in repairs)
    return f"running {' and '.join(f'`{command}`' for command in commands)}"


def _lasting_changes(before: Sequence[Action], since: Sequence[Action], command: str) -> list[str]:
    """The changed files, less scratch files and the mending of the agent's own work in progress."""
    touched = {_name(file) for action in before for file in action.changed_files}
    written = _written(since)

    def lasts(file: str) -> bool:
        name = _name(file)
        if _CONFIG_FILE.search(name):
            return True
        if _PROSE_FILE.search(name) and "doc" not in command:
            return False
        scratch = name in written and _SCRATCH_NAME.search(name)
        return not (scratch or name in touched or (touched and _TEST_FILE.search(file)))

    return list(filter(lasts, dict.fromkeys(file for a in since for file in a.changed_files)))


def _written(actions: Sequence[Action]) -> set[str]:
    return {_name(file) for a in actions if a.wrote_whole_file for file in a.changed_files}


def _name(file: str) -> str:
    return PurePosixPath(file).name


def _snippet(edits: Sequence[Action]) -> str:
    """The new code, if it is short enough to give whole."""
    pieces = dict.fromkeys(code for edit in edits if (code := edit.new_code()))
    snippet = ", ".join(f"`{code}`" for code in pieces)
    return f": {snippet}" if 0 < len(snippet) <= _LONGEST_SNIPPET else ""
