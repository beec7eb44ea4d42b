"""Reads what a note claims: its words in a plain order, and any change that it states.

It knows a little English grammar, and no meanings.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from yesterlog.projections.ledger.claim_keys import FILLERS, LINKS, MAX_CHARACTERS, stem

_LONGEST_CLAIM = 300  # A longer sentence is prose. This also bounds the cost of the patterns.


class Word(NamedTuple):
    key: str
    sort: str
    """`link`, `word`, `name`, or one of `_SORTS`."""


Words = tuple[Word, ...]


class Claim(NamedTuple):
    words: Words
    """Of the first sentence, less its reason and what it gives up."""
    remark: Words
    """The reason, and any further sentences."""
    subject: Words
    """What stands before "is", "are" or "=", if anything does."""
    definite: bool
    """Whether the subject names one attribute of a thing: "the base image is", `PORT=`."""
    former: Words
    """The value that it gives up: "instead of X", "moved from X"."""
    changed: bool
    hedged: bool
    """A question, plan, addition or exception, which takes nothing's place."""

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(word.key for word in self.words)

    @property
    def negated(self) -> bool:
        return "not" in self.keys


def _pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern that is written over several lines."""
    return re.compile(re.sub(r"\n\s*", "", source), re.IGNORECASE)


_HEDGE = _pattern(
    r"""\?|\b(?:maybe|perhaps|might|could|would|will|consider\w*|propos\w+|plan(?:s|ning)? to|
    wants? to|tried|trying|used to|also|too|as well|another|additional\w*|alongside|either|
    (?<!-)only|temporar\w+|for (?:now|today)|this time|sometimes|except|unless|until)\b"""
)
_CHANGE = _pattern(
    r"""\b(?:from now on|going forward|as of (?:today|now|this \w+)|these days|(?<!for )now|
    any ?more|any longer|instead(?! of))\b(?![(-])|^actually\b,?|^(?:update|correction|no)[:,]"""
)
_REMARK = re.compile(
    r"(?<!\b[A-Z])[.!] +|[;\n]| [-–—]+ |—|,? (?=because |since |so that )|, (?=so |which |but )"
)
_MOVED = """(?:(?:has|have|was|were|been) )*(?:moved|migrated|switched|changed|renamed|upgraded|
    raised|increased|bumped|lowered|reduced|decreased)"""
_GIVING_UP = [
    (_pattern(source), rest)
    for source, rest in {
        rf"^(.*?)\b{_MOVED}\b(.*?) from (?P<former>.+?) to (.+)": r"\1 \2 use \4",
        r"^(?:we )?(?:have )?replaced (?P<former>.+?) (?:with|by) (.+)": r"use \2",
        r"^(?P<former>.+?) (?:was|were|has been) replaced (?:with|by) (.+)": r"use \2",
        r"^(\S+) (?:has )?replace[sd] (?P<former>\S+)( as .+| for .+|$)": r"use \1\3",
        r"""(?:,? instead of|,? rather than|, not)[ ](?P<former>[^,]+?)
        (?=$|,| (?:for|when|in|on|to) )""": "",
        r"^(?:we )?(?:have )?(?:stopped using|no longer use) (?P<former>\S+)$": "not use",
    }.items()
]
_NEW_VALUE = _pattern(rf"^(.*?)\b{_MOVED}\b(.*?) to (.+)")
_NUMBERS = {
    word: str(number)
    for number, word in enumerate("zero one two three four five six seven eight nine ten".split())  # noqa: SIM905
}
_NEGATION = r"n't\b|\b(?:never|no longer|not?)\b(?!-)"
# Other ways to say a thing, each with its plain form.
_PLAIN_FORMS = [
    (_pattern(source), plain)
    for source, plain in {
        r"^(?:(?:note|remember|reminder|important|fyi)[:,]|remember (?:to|that)) ": "",
        r"^(?:please )?(?:(?:make|be) sure|(?:don't|do not) forget)(?: to| that| you)? ": "",
        r"\b(?:cannot|can't)\b": "can not",
        r"\bwon't\b": "will not",
        _NEGATION: " not",
        r"'ve\b|'s\b": "",
        r"\bprior to\b": "before",
        r"\btest suite\b": "tests",
        r"\brequire[sd]?\b": "need",
        r"(?<=\d) ?(ms|s(?=ec)|min|h(?=our)|d(?=ay)|w(?=eek)|mo(?=nth)|y(?=ear)|[kmgt]b|[ap]m)"
        r"(?:ec|econd|ute|our|ay|eek|nth|ear)?s?\b": r"\1",
        r"\b(is|are) (?:off|disabled)\b(?!-)": r"\1 not enabled",
        r"\b(is|are) on(?= in | for | by |$)": r"\1 enabled",
        r"^((?:before|after|when|if|in|on|for) [^,]+), (.+)": r"\2 \1",
        r"^(.+?) (?:must|should) +(not +)?be (\w+ed|run)\b": r"\2\3 \1",
        r"^(?:we )?use (\S+) (?:to|for) (.+)": r"\2 with \1",
        r"^([\w.]+) ?= ?([^\s`=]+)$": r"\1=`\2`",
        r"^(?!the )((?-i:[A-Z][a-z]+ )+) *is (the .+)": r"\2 is \1",
    }.items()
]
_EMPHASIS = _pattern(r"(?<!\S)(?:always|all|each|every|just) ")
_TOKEN = re.compile(r"`[^`]+`|[<>!=]=|[=?]|[^\s,;=?()\"“”`]+")
_COPULA = _pattern(r" (?:is|are|has been|have been) |(?<![<>!=])=(?!=)|: (?=\d)")
_SORTS = {
    "duration": r"[\d.]+(?:ms|s|min|h|d|w|mo|y)",
    "size": r"[\d.]+[kmgt]b",
    "share": r"[\d.]+%",
    "time": r"\d\d?(?::\d\d|(?::\d\d)?[ap]m)",
    "number": r"[v$€£-]?\d[\d.,]*",
    "path": r".*/.*|\S*\.[a-z]{2,}",
}
_SORT = _pattern("|".join(f"(?P<{sort}>{source})" for sort, source in _SORTS.items()))


@lru_cache(maxsize=4096)
def read(text: str) -> Claim | None:
    """None if the note is too long to be one claim."""
    if len(text) > MAX_CHARACTERS:
        return None
    text = unicodedata.normalize("NFC", text).replace("’", "'").strip()
    first, *rest = _REMARK.split(text, maxsplit=1)
    if len(first) > _LONGEST_CLAIM:
        return None
    first, cues = _CHANGE.subn("", first.rstrip(".!"))
    first = " ".join(_NUMBERS.get(word, word) for word in first.split())
    changed, former = cues > 0 or "no longer" in first.casefold(), ""
    for pattern, kept in _GIVING_UP:
        if found := pattern.search(first):
            former, first = found["former"], pattern.sub(kept, first, count=1)
            break
    first, moves = _NEW_VALUE.subn(_with_new_value, first)
    first = _plain(first)
    subject, *value = _COPULA.split(first, maxsplit=1)
    return Claim(
        words=_words(first),
        remark=_words(" ".join(rest)),
        subject=_words(subject) if value else (),
        definite=bool(re.match(r"(?i)(?:the|our|my) \S+ .+ is |[\w.]+ ?=[^=]", first)),
        former=tuple(word for word in _words(_plain(former)) if word.sort != "link"),
        changed=changed or bool(former or moves),
        hedged=bool(_HEDGE.search(text)),
    )


def _with_new_value(found: re.Match[str]) -> str:
    """What has moved to Frankfurt is at Frankfurt, and may be Postgres all the same."""
    verb = "is at" if re.search("moved|migrated", found[0], re.IGNORECASE) else "is"
    return f"{found[1]} {found[2]} {verb} {found[3]}"


def _plain(text: str) -> str:
    if not re.search(_NEGATION, text, re.IGNORECASE):  # "not always" is not "not"
        text = _EMPHASIS.sub("", text)
    for pattern, plain in _PLAIN_FORMS:
        text = pattern.sub(plain, text.strip())
    return " ".join(text.split())


def _words(text: str) -> Words:
    tokens = [token.rstrip(".!:") or token for token in _TOKEN.findall(text) if token != "="]
    return tuple(
        _word(token, opens=not place)
        for place, token in enumerate(tokens)
        if token.casefold() not in FILLERS or (token == "A" and place)
    )


def _word(token: str, opens: bool) -> Word:
    bare = token.strip("`")
    if token.casefold() in LINKS:
        return Word(token.casefold(), "link")
    if found := _SORT.fullmatch(bare):
        return Word(bare if found["path"] else bare.casefold(), str(found.lastgroup))
    if bare.startswith("-") or " " in bare:
        return Word(bare, "name")  # in a flag or a command, case matters
    named = bare != token or not bare[opens:].islower() or bool(re.search(r"[\d_]", bare))
    return Word(stem(bare), "name" if named else "word")
