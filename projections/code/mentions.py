"""What a call says of code that it did not write itself: a commit, or a subagent's work."""

import re
from typing import Literal

from yesterlog.events.bodies.sessions import Tool
from yesterlog.projections.code.edit import fingerprint
from yesterlog.projections.code.parsing import command_of

Kind = Literal["commit", "subagent"]
ID_CHARS = 7
COMMITTED = "committed"
"""The key that every `git commit` call has."""

_COMMITS = re.compile(r"\bgit (?:-[cC] \S+ )*(?:commit|cherry-pick|revert)\b")
_COMMIT_MADE = re.compile(r"^\[[^\]\n]{1,300} ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_SUBJECT = re.compile(
    r"""(?:\bcommit\b[^\n]{0,200}?\ (?:-[a-z]*m|--message|-F\ -)
    |\bpr\ (?:create|edit)\b[^\n]{0,200}?\ --title)
    [ =]*(?:"?(?:\$\(cat\ )?<<.*\n(.+)|"([^"\n]+)|'([^'\n]+))""",
    re.VERBOSE,
)
_DELEGATES = re.compile(r"agent|^task(?:_?output)?$|delegate", re.IGNORECASE)
_ONLY_READS = re.compile(r"explor|plan\b|review|research|analy|search|guide", re.IGNORECASE)
_PULL_REQUEST = re.compile(r"/(?:pull|merge_requests)/(\d{1,9})\b")
_PATH = re.compile(r"(?<![\w./@\[\]-])[\w./@\[\]-]{3,300}")
_EXTENSION = re.compile(r"\w\.[a-z]{1,6}$")
_COMMIT_ID = re.compile(r"[0-9a-f]{7,40}")


def mentions(tool: Tool, output: str) -> tuple[Kind, set[str]]:
    """The keys under which the call is found again."""
    if command := command_of(tool):
        return "commit", _commit_keys(command, output, tool.ok)
    if tool.outcome in ("failed", "refused") or not _DELEGATES.search(tool.name):
        return "subagent", set()
    given = tool.input if isinstance(tool.input, dict) else {"task": tool.input}
    if _ONLY_READS.search(str(given.get("subagent_type") or given.get("agent_type"))):
        return "subagent", set()
    task = "\n".join(value for value in given.values() if isinstance(value, str))
    reported = _words(output)
    files = {file_key(word) for word in reported | _words(task) if _EXTENSION.search(word)}
    return "subagent", files | {id_key(word) for word in reported if _COMMIT_ID.fullmatch(word)}


def id_key(commit: str) -> str:
    return f"id:{commit[:ID_CHARS]}"


def subject_key(subject: str) -> str:
    return f"subject:{fingerprint(subject)}"


def pull_request_key(number: str) -> str:
    return f"pull:{number}"


def file_key(path: str) -> str:
    return f"file:{fingerprint(path.rpartition('/')[2])}"


def _commit_keys(command: str, output: str, passed: bool) -> set[str]:
    keys: set[str] = set()
    if "git " not in command and "gh pr " not in command and "glab mr " not in command:
        return keys
    if passed and ("gh pr create" in command or "glab mr create" in command):
        keys |= set(map(pull_request_key, _PULL_REQUEST.findall(output)[-1:]))
    if _COMMITS.search(command):
        for id, subject in _COMMIT_MADE.findall(output):
            keys |= {COMMITTED, id_key(id), subject_key(subject)}
        if passed:
            keys.add(COMMITTED)
    if passed:  # a quiet commit prints nothing, and a squash merge takes the pull request's title
        keys |= {subject_key("".join(forms)) for forms in _SUBJECT.findall(command)}
    return keys


def _words(text: str) -> set[str]:
    return {word.rstrip(".]") for word in set(_PATH.findall(text))}
