"""A speaker's own sentences, apart from what they pasted, and whether two say the same."""

import re
from collections.abc import Iterator
from itertools import pairwise

from yesterlog.processors.learning.qualifiers import CONDITION, QUALIFIER, limits_the_last

_LONG_MESSAGE = 1500
_MOST_CHARS = 20_000
_LONGEST_QUALIFIER = 8

_FENCED = re.compile(r"(?::\s*)?(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_TAGGED = re.compile(
    r"^[ \t]*<([\w-]{1,40})(?:\s[^<>]{0,200})?>.*?(?:</\1(?:\s[^<>]{0,200})?>|\Z)", re.DOTALL | re.M
)
_LIST_MARK = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_NOT_PROSE = re.compile(r"\s*[>|$❯#\[{+@]|\t| {4}")
_INTRODUCES_RULES = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|preferences?|decisions?|remember|keep in mind"
    r"|from now on|going forward)\b[^.:]{0,40}:\s*$",
    re.IGNORECASE,
)
_STARTS_PASTE = re.compile(
    r"""^\s*(?:\#{1,6}\ |---|Traceback\ |\w{1,30}_\w{1,30}:\ |\*\*[^*]{1,40}\*\*:?\s*$)
    | :\s*$
    | \b(?:issue|bug|report|ticket|error|output|logs?|comments?|review|message|e-?mail|page
         |says?|said|wrote|reads|look(?:\ at)?|this|following|description|title)(?:\ \#?\d+)?:\s
    | (?:^|\s)["“][^"”]{80}""",
    re.VERBOSE | re.IGNORECASE,
)
_REMEMBER_THIS = re.compile(r"\b(remember|note)\s+this:", re.IGNORECASE)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\.\.)\s+|(?<=\w)\.\.+(?=[A-Za-z])"
)
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\n]{1,400}\)")
_BOLD = re.compile(r"(?<![\w*])\*\*(?=[\w`])([^*\n]{1,200})\*\*")
_WORD = re.compile(r"\w+(?:[.'=/-]\w+)*")
_FILLER = frozenset(
    """a an the and or but so as at by for from in into of on to with is are was were be been it
    its it's this that these those i i'll i'm i've we we'll we're our you your will would should
    must do does have has had because since here there also just please
    note noted remember""".split()  # noqa: SIM905
)


def own_paragraphs(text: str) -> list[list[str]]:
    """The sentences of each line that a user typed, up to where pasted material begins."""
    text = _TAGGED.sub("\n", _FENCED.sub("\n", text[:_MOST_CHARS])).strip()
    lines = _REMEMBER_THIS.sub(r"\1:", text).splitlines()
    kept: list[str] = []
    for line in lines:
        if len(line) < 100 and _INTRODUCES_RULES.search(line) and not CONDITION.search(line):
            continue
        if paste := _STARTS_PASTE.search(line):
            kept.append(_before_paste(line, paste.start()))
            break
        if not line.strip() and len(text) > _LONG_MESSAGE:
            break  # few people type this much, so the rest is probably pasted
        kept.append(line)
    return list(_prose("\n".join(kept)))


def paragraphs(text: str) -> list[list[str]]:
    """The sentences of each line of prose in an agent's Markdown."""
    text = _FENCED.sub(":\n", text[:_MOST_CHARS])
    return list(_prose(re.sub(r"(?m)^#+ +(.*)", r"\1:", text)))


def content_words(text: str) -> frozenset[str]:
    words = _WORD.findall(text.casefold().replace("’", "'"))
    return frozenset(word.removesuffix("s") for word in words if word not in _FILLER)


def share_of(part: frozenset[str], whole: frozenset[str]) -> float:
    return len(part & whole) / len(part) if part else 0.0


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters. A cut sentence keeps its negations and conditions."""
    line = " ".join(text[: 8 * limit].split())
    if len(line) <= limit:
        return line
    breaks = _SENTENCE_END.finditer(line, limit - 1)
    end = next((at.start() for at in breaks if not limits_the_last(line[at.end() :])), len(line))
    at_risk = [word for word in QUALIFIER.finditer(line, 0, end) if word.end() >= limit // 3]
    if not at_risk or at_risk[-1].end() < limit:
        return _cut(line, limit)
    starts = [word.start() for word in at_risk]
    # The start of the sentence, then the start of each clause that limits it.
    clauses = [line[start:stop].strip() for start, stop in pairwise([*starts, end])]
    share = max((limit - limit // 3) // len(clauses) - 1, _LONGEST_QUALIFIER)
    tail = " ".join(_cut(clause, share) for clause in clauses)
    head = _cut(line[: starts[0]].strip(), max(limit - len(tail) - 1, limit // 3))
    return _cut(f"{head} {tail}".strip(), limit)


def _cut(line: str, limit: int) -> str:
    return line if len(line) <= limit else f"{line[: limit - 1].rstrip()}…"


def _before_paste(line: str, start: int) -> str:
    """Less a last sentence whose condition lies in what follows."""
    *whole, last = _sentences(line[:start]) or [""]
    is_cut = not last.endswith((".", "!", "?"))
    rest = line[start:].partition(": ")[2]
    if is_cut and (CONDITION.search(last) or limits_the_last(rest)):
        return " ".join(whole)
    return line[:start]


def _sentences(line: str) -> list[str]:
    """A condition that is written as a sentence of its own stays with what it limits."""
    sentences: list[str] = []
    for part in filter(None, _SENTENCE_END.split(line.strip())):
        if sentences and limits_the_last(part):
            sentences[-1] += f" {part}"
        else:
            sentences.append(part)
    return sentences


def _prose(text: str) -> Iterator[list[str]]:
    lines: list[str] = []
    for line in _BOLD.sub(r"\1", _LINK.sub(r"\1", text)).splitlines():
        if mark := _LIST_MARK.match(line):
            line = line[mark.end() :]
        if line.strip() and not _NOT_PROSE.match(line):
            # A condition may be on a line of its own, before or after what it limits.
            leads_on = lines and lines[-1].endswith(",") and CONDITION.search(lines[-1])
            if leads_on or (lines and not mark and limits_the_last(line)):
                lines[-1] += f" {line.strip()}"
            else:
                lines.append(line.strip())
    return map(_sentences, lines)
