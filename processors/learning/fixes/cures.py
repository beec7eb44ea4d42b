"""What made an error go away, where that is plain and would help the next time too."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from yesterlog.processors.learning.actions import Action, short_path
from yesterlog.processors.learning.fixes import wording
from yesterlog.processors.learning.fixes.diffs import curing_hunk, hunks_of, is_same_file
from yesterlog.projections.code.edit import Edit
from yesterlog.projections.commands.diagnostics import FORMAT
from yesterlog.projections.commands.errors import Error
from yesterlog.projections.commands.script import Call

_MOST_FILES = 2
_MOST_REPAIRS = 2
_LONGEST_SNIPPET = 160
_AT_ONCE = 3

_INSTALLS = re.compile(
    r"""pip[\d.]*\ (?:un)?install|uv\ (?:add|sync|lock|pip)
    |(?:npm|pnpm|yarn|bun)\ (?:install|add|ci|i)
    |(?:poetry|cargo|bundle|composer)\ (?:add|install|update)|(?:apt|apt-get|brew)\ install
    |go\ (?:get|mod)|chmod|mise\ (?:trust|install)|\S+\ (?:generate|codegen|migrate)\S*""",
    re.VERBOSE,
)
_FORMATS = re.compile(
    r"^(?!.*(?:check\b|--diff)).*\b(?:fmt|format|black)\b|[ :]-{0,2}(?:write|fix)\b|gofmt .*-w"
)
_BUILDS = re.compile(r"\S+ build\S*")
_NOT_BUILT = re.compile(r"(?i)cannot find (?:module|package)|failed to resolve|could not resolve")
# The project's code said no. Another failing test will have another cause.
_FAILING_TEST = re.compile(
    r"(?i)assert|expect|panicked at|^(?:--- )?FAIL|\.\.\. FAILED$|error: -\[|^E +Failed"
)
# A message that the test's author wrote names that one test, so it tells a relapse.
_OWN_MESSAGE = re.compile(
    r"AssertionError: (?!assert|expect|(?i:lists?|values?) )(?:[a-z]+ ){2}[a-z]"
)
_IN_THE_CODE = re.compile(r"\[[^\s\]]+\]$|\(in \S+\)$|:\d+: (?:fatal )?error|^CONFLICT")
_WRONG_FOLDER = re.compile(
    r"(?i)no such file|did not match any|not in the working tree|could not find `|ENOENT"
)
_NO_SUCH_FOLDER = re.compile(r"\bcd:|can't open file|file or directory not found")
# That one may overrule a safeguard once is no advice for the next time.
_OVERRULES = re.compile(r"-[fD]|--force.*|--no-verify|--hard|--admin|--no-gpg-sign|--insecure|sudo")
_SCRATCH_NAME = re.compile(r"test|debug|repro|verify|check|demo|tmp|scratch")
_TEST_FILE = re.compile(r"(?:^|/)(?:tests?/|test_|tests?\.py)|(?:_test|\.test|\.spec)\.\w+$")
_CONFIG_FILE = re.compile(
    r"(?:\.(?:toml|ya?ml|json|ini|cfg|txt|env|mod|lock)|file|conftest\.py|\.config\.\w+)$"
)


class Cure(NamedTuple):
    text: str
    steps: Sequence[Action] = ()


class Retry(NamedTuple):
    """A command that failed, and its next run."""

    before: Sequence[Action]
    failure: Action
    between: Sequence[Action]
    retry: Action
    failed_call: Call
    call: Call

    def cure(self, error: Error) -> Cure | None:
        if _NO_SUCH_FOLDER.search(error.line):
            return None
        repairs = [(a, call) for a in self.between if a.passed for call in a.calls]
        # The check itself may have been told to mend, as in `ruff check --fix`.
        last = self.retry.calls.index(self.call) + error.kind.is_rule
        repairs += [(self.retry, call) for call in self.retry.calls[:last]]
        typed = {call.words for call in self.failure.calls}
        repairs = [(a, c) for a, c in repairs if c.words not in typed and _repairs(c, error)]
        edited = any(action.edits for action in self.between)
        if error.kind.is_rule and error.kind.name != FORMAT and self._edits_of(error):
            return self._diff(error)
        # A formatter's doing is plain even beside edits, if they were to other files.
        is_plain = error.kind.is_rule and (error.path or error.kind.name == FORMAT)
        if repairs and (not edited or is_plain):
            return _running(repairs)
        if error.kind.is_rule:
            return None
        return self._changes(error) if edited else self._another_way(error)

    def _edits_of(self, error: Error) -> list[Action]:
        return [a for a in self.between if any(is_same_file(e.path, error.path) for e in a.edits)]

    def _diff(self, error: Error) -> Cure | None:
        actions = self._edits_of(error)
        edits = [e for action in actions for e in action.edits if is_same_file(e.path, error.path)]
        if not (hunk := curing_hunk(error, self.failure.findings, edits)):
            return None
        lines = (hunk.added or hunk.removed)[0]
        steps = [a for a in actions if any(lines in e.new or lines in e.old for e in a.edits)]
        path = short_path(edits[0].path, self.retry.envelope.project)
        return Cure(f"{wording.PASSED_AFTER_CHANGING}{path}:\n{hunk.text}", steps)

    def _changes(self, error: Error) -> Cure | None:
        """Small changes to settings, or to code that was not the agent's work in progress."""
        if self.failed_call.launcher != self.call.launcher or not self.retry.passed:
            return None  # there is no telling which helped
        edits = [edit for action in self.between for edit in action.edits]
        files = list(dict.fromkeys(edit.path for edit in edits if not _is_incidental(edit)))
        is_remote = self.call.task.split()[0] in ("git", "gh")
        if is_remote or not all(self._lasts(path, error) for path in files):
            return None
        added = (h.added for edit in edits if edit.path in files for h in hunks_of(edit))
        code = ", ".join(f"`{' '.join(map(str.strip, lines))}`" for lines in added if lines)
        if not 0 < len(files) <= _MOST_FILES or not 0 < len(code) <= _LONGEST_SNIPPET:
            return None
        paths = ", ".join(short_path(path, self.retry.envelope.project) for path in files)
        steps = [a for a in self.between if any(edit.path in files for edit in a.edits)]
        return Cure(f"{wording.PASSED_AFTER_CHANGING}{paths}: {code}", steps)

    def _lasts(self, path: str, error: Error) -> bool:
        name = PurePosixPath(path).name
        if _CONFIG_FILE.search(name):
            return True
        touched = {PurePosixPath(e.path).name for action in self.before for e in action.edits}
        is_a_slip = touched and (_TEST_FILE.search(path) or _IN_THE_CODE.search(error.line))
        is_any_test = _FAILING_TEST.search(error.line) and not _OWN_MESSAGE.search(error.line)
        return not (is_a_slip or name in touched or is_any_test)

    def _another_way(self, error: Error) -> Cure | None:
        was, now = self.failed_call, self.call
        dropped = [word for word in was.words[1:] if word not in now.words]
        added = [word for word in now.words[1:] if word not in was.words]
        if any(map(_OVERRULES.fullmatch, (*added, *now.launcher.split()))):
            return None
        same_arguments = not dropped and not added
        started_otherwise = (was.launcher, was.words[0]) != (now.launcher, now.words[0])
        if self.retry.is_unsandboxed and not self.failure.is_unsandboxed and same_arguments:
            how = f", as {wording.quoted(now.text)}" if started_otherwise else ""
            return Cure(f"{wording.PASSED_OUTSIDE}{how}")
        if not self.retry.passed or len(now.launcher) > _LONGEST_SNIPPET:
            return None
        as_typed = Cure(f"{wording.PASSED_AS}{wording.quoted(now.text)}")
        if started_otherwise and same_arguments:
            return as_typed if now.launcher or "/" in now.words[0] else None
        if len(self.between) > _AT_ONCE or _FAILING_TEST.search(error.line):
            return None
        if same_arguments:
            moved = now.folder and not was.folder and _WRONG_FOLDER.search(error.line)
            where = wording.quoted(f"cd {now.folder} && {now.task} …")
            return Cure(f"{wording.PASSED_FROM}{where}") if moved else None
        # The tool named the flag that it refused, or asked for one more.
        named = set(re.findall(r"\w[\w-]*", error.line))
        refused = any(w[0] == "-" for w in dropped) and any(
            word.split("=")[0].lstrip("-") in named for word in dropped
        )
        asked_for = not dropped and len(added[0]) > 2 and added[0] in self.failure.output
        return as_typed if refused or (asked_for and added[0][0] == "-") else None


def _is_incidental(edit: Edit) -> bool:
    name = PurePosixPath(edit.path).name
    return name.endswith((".md", ".rst")) or (edit.whole and bool(_SCRATCH_NAME.search(name)))


def _repairs(call: Call, error: Error) -> bool:
    if error.kind.is_rule:
        formats = not call.only_prints and call.words[0] != "git" and _FORMATS.search(call.text)
        fixes_rules = "fix" in call.text or "--write" in call.words
        by_compiler = error.kind.name.startswith("TS")
        return bool(formats) and not by_compiler and (fixes_rules or error.kind.name == FORMAT)
    builds = _BUILDS.fullmatch(call.task) and _NOT_BUILT.search(error.line)
    return bool(builds or _INSTALLS.fullmatch(call.task))


def _running(repairs: Sequence[tuple[Action, Call]]) -> Cure | None:
    commands = dict.fromkeys(wording.quoted(call.text) for _, call in repairs)
    text = f"{wording.PASSED_AFTER_RUNNING}{' and '.join(commands)}"
    return Cure(text, [action for action, _ in repairs]) if len(commands) <= _MOST_REPAIRS else None
