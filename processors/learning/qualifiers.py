"""Negations and conditions. A statement that loses one says something else, so none is dropped."""

import re

_CONDITIONS = (
    "unless|except|excluding|if|when|whenever|while|until|only|provided|as long as|other than"
    "|apart from|but"
)
_NEGATIONS = r"no|not|never|none|nobody|nothing|neither|nor|without|cannot|\w+n['’]t"

QUALIFIER = re.compile(
    rf"\b(?:{_CONDITIONS}|{_NEGATIONS}|before|after)\b(?![-_]|\.\w)", re.IGNORECASE
)
CONDITION = re.compile(rf"\b(?:{_CONDITIONS})\b", re.IGNORECASE)
# "If it fails, tell me" and "Only use pnpm" are sentences of their own.
_LIMITS_THE_LAST = re.compile(
    r"""\W*(?:unless|except|excluding|provided|as\ long\ as|other\ than|apart\ from|until
    |the\ (?:only\ |one\ )?exception|th(?:is|at)\ (?:only\ applies|does(?:\ not|n't)\ apply)
    |(?:but\ |and\ )?(?:only|not|never|just)\ (?:if|when|while|in|on|for|after|before|until|with|to)
    |but\ (?:not|never|only)|(?:if|when|while|without)\b(?![^,]*,))\b""",
    re.VERBOSE | re.IGNORECASE,
)


def limits_the_last(sentence: str) -> bool:
    """Whether it is a condition on what came before it, such as "Except in tests."."""
    return bool(_LIMITS_THE_LAST.match(sentence))
