"""Whether a prompt or a command begins a lesson's situation. Pure."""

import re
from collections.abc import Sequence
from functools import lru_cache

from yesterlog.events.bodies.memories import Situation
from yesterlog.processors.delivery.relevance import subject_terms
from yesterlog.projections.commands.script import calls_of

# What follows this much is mostly pasted, and names all sorts of things.
_CHARS_TYPED = 400
_PASTE_BEGINS = re.compile(r"```|(?<=[:：])\\?\s*\n(?!\s*(?:[-*]|\d[.)]) )|\n\s*[$>❯] ")
_SHORT = 6
_WORD = re.compile(r"[A-Za-z0-9]+|\w")
# Every kind of work begins with these, whatever a model thought.
_LOOKING_AROUND = frozenset(
    {"git", "git status", "git diff", "git log", "git show", "git branch", "git fetch", "gh"}
    | {"cat", "cd", "echo", "find", "grep", "ls", "rg", "sed"}
)


class Prompt:
    """What a prompt asks for."""

    def __init__(self, prompt: str) -> None:
        typed = _PASTE_BEGINS.split(prompt[:_CHARS_TYPED], maxsplit=1)[0]
        self._words = _words(typed)
        self._topics = subject_terms(typed)

    def begins(self, situation: Situation, lesson: str) -> bool:
        """One word alone does only in a short prompt, or with more of the lesson's subject."""
        found = [phrase for phrase in situation.phrases if _is_in(phrase, self._words)]
        if not found:
            return False
        named = subject_terms(" ".join(found))
        if len(self._topics) <= _SHORT or len(named) > 1:
            return True
        return len(self._topics & subject_terms(f"{situation.name} {lesson}") - named) > 1


def commands_in(script: str) -> list[str]:
    """Each command as typed and without its options, less wrappers, with a space at the end."""
    calls = calls_of(script)
    spellings = {" ".join(call.words) for call in calls} | {call.task for call in calls}
    return [f"{spelling.removeprefix('./')} " for spelling in sorted(spellings)]


def begins_with(situation: Situation, commands: Sequence[str]) -> bool:
    starts = (start for start in situation.commands if start not in _LOOKING_AROUND)
    wanted = tuple(start for each in starts for start in _as_command(each))
    return any(command.startswith(wanted) for command in commands)


@lru_cache(maxsize=4096)
def _as_command(start: str) -> list[str]:
    return [f"{' '.join(call.words).removeprefix('./')} " for call in calls_of(start)[:1]]


def _is_in(phrase: str, words: str) -> bool:
    """Unstemmed, since "merged" begins other work than "merge" does."""
    wanted = _words(phrase).strip()
    return bool(wanted) and (f" {wanted} " in words or f" {wanted}s " in words)


@lru_cache(maxsize=4096)
def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "
