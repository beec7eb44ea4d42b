"""Cuts a clause into tokens, and recognises the values among them: quantities, names, paths."""

import re
from typing import NamedTuple

from yesterlog.projections.ledger.claim_keys import FUNCTION_WORDS, stem

QUANTITIES = frozenset({"number", "duration", "frequency", "size", "share", "money", "time", "day"})
LITERALS = frozenset({"name", "path", "address"})


class Token(NamedTuple):
    text: str  # in lower case, to be matched against grammar words
    stem: str
    kind: str  # "word", or one of QUANTITIES or LITERALS


_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split())} | {
    "fifteen": "15",
    "twenty": "20",
    "thirty": "30",
    "fifty": "50",
    "sixty": "60",
    "ninety": "90",
}
_UNITS = {
    spelling: (kind, line.split()[0])
    for kind, lines in {
        "duration": "ms millisecond, s sec second, min minute m, h hr hour, d day, w wk week, "
        "month mo, year yr y, quarter",
        "size": "byte, kb, kib, mb, mib, mi, gb gig g, gib, gi, tb, tib",
        "share": "% percent",
        "money": "$ usd dollar, € eur euro, £ gbp",
        "time": "am, pm",
        "number": "k, px pixel, x",
    }.items()
    for line in lines.split(",")
    for spelling in line.split()
}
_FREQUENCIES = {
    "hourly": "1h",
    "daily": "1d",
    "nightly": "1night",
    "weekly": "1w",
    "biweekly": "2w",
    "fortnightly": "2w",
    "monthly": "1month",
    "quarterly": "1quarter",
    "yearly": "1year",
    "annually": "1year",
}
WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|june?|july?|aug(?:ust)?|sep(?:t|tember)?|"
    "oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|(?-i:May)"
)
DATE = (
    rf"(?:\d{{4}}-\d\d-\d\d|(?:\d\d?(?:st|nd|rd|th)? )?(?:{MONTHS})\b"
    rf"(?: \d\d?(?:st|nd|rd|th)?\b)?(?:,? \d{{4}})?|q[1-4]\b(?: \d{{4}})?)"
)
_NUMBER = rf"(?:\d+(?:[.,]\d+)*|(?:{'|'.join(_NUMBERS)})\b)"
_UNIT = "|".join(sorted(map(re.escape, _UNITS), key=len, reverse=True))
_END = r"(?![\w/@%+-]|[.:]\w)"
_TOKEN = re.compile(
    rf"""(?P<quoted>`[^`]+`|"[^"]+"|'[^'\s]+')
    |(?P<day>{DATE.replace(" ", "[ ]")}|(?:{WEEKDAYS})s?|\d\d?(?:st|nd|rd|th)){_END}
    |(?P<time>\d\d?:\d\d(?:[ ]?[ap]m)?|noon|midnight){_END}
    |(?P<every>(?:every|once[ ](?:a|an|per|every)|each)[ ](?:(?P<period>{_NUMBER}|other)[ ]?)?
        (?P<of>night|{_UNIT})s?){_END}
    |(?P<often>(?:twice|{_NUMBER}[ ]times)[ ](?:a|an|per)[ ](?:{_UNIT})){_END}
    |(?P<money>[$€£]\d[\d.,]*(?<![.,])k?)
    |(?P<amount>{_NUMBER}|an?(?=[ ](?:hour|day|week|month|year)))[ -]?(?P<unit>{_UNIT})s?(?![\w%])
    |(?P<number>[v^~]?{_NUMBER}(?:\.x|\+)?|twice|once)(?:{_END}|(?=[-/][a-z]+(?:\s|\.?$)))
    |(?P<mark>[,:]|[<>!=]=|=)
    |(?P<other>(?:[^\s,=()"`:<>!]|:(?=\S)|[<>!](?!=))+)""",
    re.IGNORECASE | re.VERBOSE,
)
_CASUAL = frozenset({"pr", "prs", "only", "off"})
_PLAIN = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_HYPHENATED = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)+")
_ADDRESS = re.compile(
    r"://|^localhost:|\w\.\w+\.io$|\w@\w|^[#@]\w|\.(?:com|org|net|dev|internal|local|example)\b"
)
_PATH = re.compile(r"/|\\|^\.\w|\w\.(?!io$)[a-z]{2,4}$")


def tokenise(clause: str) -> list[Token]:
    tokens: list[Token] = []
    for found in _TOKEN.finditer(clause):
        if found["quoted"]:
            tokens += _quoted(found["quoted"][1:-1])
        elif found["mark"]:
            tokens.append(Token(found["mark"], found["mark"], "word"))
        elif found["other"]:
            joined = found.start() > 0 and clause[found.start() - 1].isalnum()
            word = found["other"].lstrip("-/") if joined else found["other"]
            tokens += _words(word, opens=not tokens)
        else:
            tokens.append(Token(found[0].casefold(), *_quantity(found)))
    return tokens


def _quoted(text: str) -> list[Token]:
    """Keep quoted text whole, unless it is a quantity or a setting with its value."""
    if re.fullmatch(r"\d[\w.]*|\w+ ?==? ?[\w.]+", text):
        return tokenise(text)
    if " " in text:
        return [Token(f"`{text}`", text, "name")]
    return [Token(f"`{text}`", token.stem, _kind_of_literal(text)) for token in _words(text, False)]


def _quantity(found: re.Match[str]) -> tuple[str, str]:
    """Spell a quantity in one way, and tell its kind."""
    text = found[0].casefold()
    if found["every"]:
        period = (found["period"] or "1").casefold().replace("other", "2")
        unit = _UNITS.get(found["of"].casefold(), ("", "night"))[1]
        return f"every {_digits(period)}{unit}", "frequency"
    if found["often"]:
        return text, "frequency"
    if found["unit"]:
        kind, unit = _UNITS.get(found["unit"].casefold(), ("number", found["unit"]))
        amount = found["amount"].casefold()
        return ("1" if amount in ("a", "an") else _digits(amount)) + unit, kind
    if found["number"]:
        return {"once": "1", "twice": "2"}.get(text, _digits(text.removeprefix("v"))), "number"
    if found["day"]:
        return text.removesuffix("s"), "day"
    return text.replace(" ", "").lstrip("0"), "time" if found["time"] else "money"


def _digits(number: str) -> str:
    return _NUMBERS.get(number, re.sub(r",(?=\d{3})", "", number))


def _words(raw: str, opens: bool) -> list[Token]:
    word = (raw.rstrip(".!?;'") or raw).removesuffix("'s")
    lower = word.casefold()
    if lower in _FREQUENCIES:
        return [Token(lower, f"every {_FREQUENCIES[lower]}", "frequency")]
    if _PLAIN.fullmatch(word):
        if word in ("US", "IT") or (word == "A" and not opens) or (word == "Go" and not opens):
            return [Token(f"`{lower}`", "golang" if word == "Go" else lower, "name")]
        capitals = word[1:] if opens else word
        named = (
            capitals != capitals.casefold() and lower not in FUNCTION_WORDS and lower not in _CASUAL
        )
        return [Token(lower, stem(lower), "name" if named else "word")]
    if _HYPHENATED.fullmatch(word) and word[1:] == lower[1:]:
        # The parts of a compound are never grammar: "opt-in", "built-in".
        parts = re.sub("-only$", "-restricted", lower).split("-")
        return [Token(f"-{part}-", stem(part), "word") for part in parts]
    kind = _kind_of_literal(word)
    exact = kind == "path" or word.startswith("-")
    return (
        [Token(lower, (word.rstrip("/") or word) if exact else stem(lower), kind)] if word else []
    )


def _kind_of_literal(word: str) -> str:
    if _ADDRESS.search(word):
        return "address"
    return "path" if _PATH.search(word) else "name"
