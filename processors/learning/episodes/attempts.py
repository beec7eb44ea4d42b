"""Approaches that were tried and taken back: seen in the edits, or told by the agent."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from yesterlog.processors.learning.episodes.changes import Change
from yesterlog.processors.learning.sentences import content_words, paragraphs, shorten
from yesterlog.projections.episodic.requests import says_what_for
from yesterlog.projections.episodic.steps import SessionStep

_NEAR = 4
_READ_CHARS = 4000
_PART_CHARS = 200

_FLAGS = re.VERBOSE | re.IGNORECASE
_TAKES_BACK = r"""(?:revert(?:ed|ing)?|und(?:o|id|one|oing)|scrap(?:ped|ping)?|abandon(?:ed|ing)?
    |ditch(?:ed|ing)?|(?:roll(?:ed|ing)?|t(?:ook|ake|aken|aking))\ (?:\S+\ ){0,4}?back
    |back(?:ed|ing)?\ (?:\S+\ ){0,4}?out|g(?:ave|ive|iven|iving)\ up\ on
    |restor(?:ed?|ing)\ the\ (?:original|previous|old|earlier))"""
# These also tell of ordinary work, so they count only beside a reason to give up.
_REMOVES = r"""(?:remov(?:ed?|ing)|drop(?:ped|ping)?|discard(?:ed|ing)?|delet(?:ed?|ing)
    |restor(?:ed?|ing)|(?:t(?:ook|ake|aken|aking)|ripp?(?:ed|ing)?|pull(?:ed|ing)?|thr[eo]wn?)
    \ (?:\S+\ ){0,4}?(?:out|away)|(?:went|go|going|gone|switch(?:ed|ing)?|put(?:ting)?
    |chang(?:ed?|ing))\ (?:\S+\ ){0,4}?back)"""
_BY_THE_AGENT = r"""(?:(?:^|[;—]\ ?|\b(?:so|and)\ )(?=\w+(?:ed|ing)\b|undid|took|gave|went)
    |\b(?:I|we|let\ me|let's)(?:'ve|'ll|'m|\ have|\ had\ to|\ will|\ am|\ need\ to)?
    \ (?:(?:now|just|then|also|therefore|already)\ )?
    |\b(?:approach|attempt|experiment|change|idea|it|that)\ (?:was|is|has\ been)\ (?:now\ )?)"""
_TAKEN_BACK = re.compile(rf"{_BY_THE_AGENT}{_TAKES_BACK}\b", _FLAGS)
_REMOVED = re.compile(rf"{_BY_THE_AGENT}{_REMOVES}\b", _FLAGS)
# Most replies have none of these, and are not worth cutting into sentences.
_HINTS = (
    *("revert", "undo", "undid", "scrap", "abandon", "ditch", "back", " up on", "restor"),
    *("remov", "drop", "discard", "delet", " out", " away"),
)
_TROUBLE = re.compile(
    r"""\b(?:stale|slower|worse|broke|regress\w+|flaky|deadlock\w*|too\ \w+|dead\ end
    |no\ (?:gain|effect|difference|improvement|faster|better)|(?:did|does)(?:n't|\ not)\ \w+
    |failed|caused|wrong\ approach)\b""",
    _FLAGS,
)
_NOT_AN_APPROACH = re.compile(
    r"""\b(?:if|unless|whenever|in\ case|transactions?|savepoints?|on\ (?:error|failure)
    |stash|staging|(?:revert|undo)\ (?:button|command|stack|feature))\b|\?$""",
    _FLAGS,
)
_OWN_DOING = re.compile(r"(?i)\b(?:approach|attempt|experiment|idea|again|back|my)\b|^(?:that|it) ")
_INTENDS = re.compile(r"\b(?:I(?:'ll| will|'m| am)|let me|let's|try|trying|going to)\b", re.I)


class Attempt(NamedTuple):
    text: str
    changes: list[Change]
    sources: list[int]
    """The steps that it rests on. The last is where it was taken back."""


def attempts(steps: Sequence[SessionStep], span: range, edits: Sequence[Change]) -> list[Attempt]:
    """Those that were given up within this span of the session."""
    undone: dict[int, list[Change]] = defaultdict(list)
    for change in edits:
        if change.undone_at is not None and change.undone_at in span:
            undone[change.undone_at].append(change)
    told = dict(_told(steps, span, edits))
    found = []
    for at, changes in undone.items():
        near = next((index for index in told if abs(index - at) <= _NEAR), None)
        # A file that was made and removed with no word of giving up was a scratch file.
        if near is not None or not all(change.is_whole for change in changes):
            reason = {near: told.pop(near)} if near is not None else _said_before(steps, at)
            found.append(_attempt(steps, changes, reason, at))
    for at, sentence in told.items():
        tried = [c for c in edits if c.undone_at is None and c.commit is None and c.index < at]
        found.append(_attempt(steps, _last_run(steps, tried), {at: sentence}, at, seen=False))
    return sorted(found, key=lambda attempt: attempt.sources[-1])


def _attempt(
    steps: Sequence[SessionStep],
    changes: list[Change],
    reason: dict[int, str],
    at: int,
    *,
    seen: bool = True,
) -> Attempt:
    approach = _said_before(steps, changes[0].index if changes else at, intended=not changes)
    said = dict(sorted({**approach, **reason}.items()))
    files = ", ".join(list(dict.fromkeys(change.file for change in changes))[:3])
    label = f"Tried and taken back in {files}" if seen else "Tried and taken back"
    words = " ".join(shorten(text, _PART_CHARS) for text in said.values())
    sources = [*(index for index in said if index != at), *(c.index for c in changes[:3]), at]
    return Attempt(f"{label}: {words}" if words else label, changes if seen else [], sources)


def _told(
    steps: Sequence[SessionStep], span: range, edits: Sequence[Change]
) -> Iterator[tuple[int, str]]:
    """The replies in which the agent gives something up, with its words and the reason."""
    # With nothing tried yet, a revert is the task itself.
    replies = [index for index in span if steps[index].step.role == "assistant"]
    tried = (index for index in replies if _INTENDS.search(steps[index].step.text[:_READ_CHARS]))
    first = min(edits[0].index if edits else span.stop, next(tried, span.stop))
    last = -_NEAR - 1
    for index in replies:
        lines = steps[index].step.text[:_READ_CHARS].replace("’", "'").splitlines()
        hinted = "\n".join(line for line in lines if _is_hinted(line) or "```" in line)
        for line in paragraphs(hinted) if index > first else ():
            words = next(filter(None, (_giving_up(line, n) for n in range(len(line)))), "")
            if words and (_TAKEN_BACK.search(words) or _names_the_approach(steps, index, words)):
                if index - last > _NEAR or any(last < c.index < index for c in edits):
                    yield index, words  # and not "Reverted." after "I will revert it."
                last = index
                break


def _giving_up(line: list[str], number: int) -> str:
    sentence, both = line[number], " ".join(line[max(0, number - 1) : number + 1])
    if not _is_hinted(sentence) or _NOT_AN_APPROACH.search(sentence):
        return ""
    if _TAKEN_BACK.search(sentence) or _removes_for_a_reason(sentence, both):
        return both if len(both) <= _PART_CHARS else sentence
    return ""


def _removes_for_a_reason(sentence: str, both: str) -> bool:
    """The trouble must be the reason, and not the thing removed, as in "the stale fields"."""
    if not (removal := _REMOVED.search(sentence)):
        return False
    after = sentence[removal.end() :]
    reason = re.search(r"\b(?:because|since|as)\b.*|[:;—].*", after)
    return bool(_TROUBLE.search(both.removesuffix(after) + (reason[0] if reason else "")))


def _is_hinted(text: str) -> bool:
    return any(map(text.lower().__contains__, _HINTS))


def _names_the_approach(steps: Sequence[SessionStep], index: int, words: str) -> bool:
    """Whether what was removed is the agent's own doing, and not a fault that it found."""
    if _OWN_DOING.search(words):
        return True
    intended = " ".join(_said_before(steps, index, intended=True).values())
    announced = re.search(_REMOVES, intended, _FLAGS)
    return not announced and bool(content_words(intended) & content_words(words))


def _last_run(steps: Sequence[SessionStep], changes: list[Change]) -> list[Change]:
    """The latest edits that no reply or prompt comes between."""
    start = changes[-1].index if changes else 0
    while start and steps[start - 1].step.role == "tool":
        start -= 1
    return [change for change in changes if change.index >= start]


def _said_before(
    steps: Sequence[SessionStep], at: int, *, intended: bool = False
) -> dict[int, str]:
    """The latest words before a step in its turn: what the agent meant to do, or the prompt."""
    for index in range(at - 1, -1, -1):
        step = steps[index]
        if step.is_prompt:
            return {index: step.step.text} if not intended and says_what_for(step.step.text) else {}
        if step.step.role == "assistant":
            lines = [] if intended else paragraphs(step.step.text)
            if words := _intention(step) or " ".join(lines[-1] if lines else ()):
                return {index: words}
    return {}


def _intention(step: SessionStep) -> str:
    lines = paragraphs(step.step.text.replace("’", "'"))
    line = next((line for line in reversed(lines) if any(map(_INTENDS.search, line))), [])
    whole = " ".join(line)
    return whole if len(whole) <= _PART_CHARS else " ".join(filter(_INTENDS.search, line))
