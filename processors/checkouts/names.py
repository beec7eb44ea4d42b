"""The paths and symbols that a text relies on. Pure; git then says which were this repository's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

VERSION = "1"

_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_TOKEN = re.compile(r"""[^\s`'"“”‘’,;|]{1,300}""")
_CODE_SPAN = re.compile(r"`[^`\n]+`")
_CLAUSE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;](?=\s|$)|\n| [—–-]{1,2} ")
_LINK = re.compile(r"\]\(")
_PLACE = re.compile(r"(?::\d+(?:[-:]\d+)?|#[\w-]*)$")
_PATH = re.compile(r"/?(?:[\w.@()\[\]+-]+/)*[\w.@\[\]+-]*")
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{0,5}$|^\.\w|(?:^|/)[A-Z][a-z]+file$")
_REFERENCE = re.compile(r"([A-Za-z_]\w*(?:(?:\.|::|#)[A-Za-z_]\w*)*)(\(.*)?", re.ASCII)
_COMPOUND = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]|^_[a-z]")
_NO_PATHS = ("", "e.g", "i.e")
_SHORTEST_SYMBOL = 4

_GONE = "removed|deleted|dropped|retired|deprecated|replaced|renamed|moved|migrated|superseded"
# What follows these is not claimed to exist, until the clause turns to what does.
_DISCLAIMS = re.compile(
    rf"""\b(?:{_GONE}|remove|delete|drop|replaces?|rename|rid\ of|not|no|never|cannot|avoid|stop
      |\w+n['’]t|instead\ of|rather\ than|formerly|previously|old|legacy|former|missing
      |e\.g|examples?|such\ as|like|for\ instance|create|generates?|will)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_TURNS = re.compile(
    rf"""(?:[,:]|\band|\bbut|\bso)\ (?:always\ |we\ )?(?:use|call|prefer|go|see|run|edit|import)\b
      | \bin\ favou?r\ of\b | \b(?:{_GONE})\b.{{0,200}}?\b(?:to|into|with|by)\b""",
    re.VERBOSE | re.IGNORECASE,
)
# And so is what comes before these.
_DISOWNS = re.compile(
    rf"""\b(?:(?:is|are|was|were|been|got|be)\ (?:\w+\ )?
              (?:{_GONE}|gone|obsolete|dead|unused|banned|forbidden|missing|generated|ignored)
          |no\ longer|used\ to|any\ ?more|not\ found|(?:not|n['’]t|never)\ (?:exist|be\ \w+ed)
          |(?:doesn|don|mustn|shouldn)['’]t\ (?:exist|be)|moved\ (?:in)?to|became|gitignored)\b
      | \((?:now\ )?(?:{_GONE})\b""",
    re.VERBOSE | re.IGNORECASE,
)
_ELSEWHERE = re.compile(
    r"\bupstream\b|\b(?:in|from|of) (?:the |our |their )?(?!this |the |our )\S+ repo(?:sitory)?\b",
    re.IGNORECASE,
)


class Name(NamedTuple):
    text: str
    is_path: bool


def names_in(text: str) -> list[Name]:
    """In the order of the text. A name that it disclaims anywhere is left out."""
    text = _LINK.sub("] ", _FENCED.sub("\n", text))
    spans = {span.start() + 1 for span in _CODE_SPAN.finditer(text)}
    prose = _CODE_SPAN.sub(lambda span: "`" * len(span[0]), text)
    prose = _TOKEN.sub(lambda word: _masked(word[0]), prose)
    claimed: list[Name] = []
    disclaimed: list[Name] = []
    start = 0
    for end in [*(found.end() for found in _CLAUSE_END.finditer(prose)), len(text)]:
        doubted = _doubted(prose[start:end])
        for token in _TOKEN.finditer(text, start, end):
            found = _names(token[0], quoted=token.start() in spans)
            (disclaimed if doubted[token.start() - start] else claimed).extend(found)
        start = end
    left_out = set(disclaimed)
    return [name for name in dict.fromkeys(claimed) if name not in left_out]


def _masked(word: str) -> str:
    """`src/legacy/old.py` holds no word of the sentence."""
    core = word.rstrip(".!?:)")
    is_code = ("/" in core or _EXTENSION.search(core)) and not core.endswith(("e.g", "i.e"))
    return word.replace(core, "`" * len(core)) if is_code else word


def _doubted(clause: str) -> bytearray:
    """For each character of the clause, whether a name there is not claimed to be here."""
    if _ELSEWHERE.search(clause):
        return bytearray(b"\1" * len(clause))
    marks = sorted(
        [(found.end(), False) for found in _TURNS.finditer(clause)]
        + [(found.end(), True) for found in _DISCLAIMS.finditer(clause)]
    )
    doubted = bytearray()
    doubt = False
    for place, next_doubt in [*marks, (len(clause), False)]:
        doubted += bytes([doubt]) * (place - len(doubted))
        doubt = next_doubt
    last = max((found.start() for found in _DISOWNS.finditer(clause)), default=0)
    doubted[:last] = b"\1" * last
    return doubted


def _names(token: str, quoted: bool) -> Iterator[Name]:
    token = token.rstrip(".!?:")
    if token.startswith("**"):
        token = token.strip("*").rstrip(":")
    token = token.lstrip("([").removeprefix("./")
    if "(" not in token or "/" in token:
        token = token.rstrip(")].:")
    path, _, symbol = _PLACE.sub("", token).partition(":")
    has_extension = bool(_EXTENSION.search(path))
    if _PATH.fullmatch(path) and ("/" in path or has_extension) and not symbol.startswith("/"):
        # "client/server" is a phrase.
        is_phrase = path.count("/") == 1 and not (has_extension or quoted or path.endswith("/"))
        is_route = path.startswith("/") and not (has_extension or path.endswith("/"))
        if not (is_phrase or is_route) and ".." not in path and path.strip("/.") not in _NO_PATHS:
            yield Name(path, True)
        token = symbol.lstrip(":")
    if reference := _REFERENCE.fullmatch(token):
        parts = re.findall(r"\w+", reference[1])
        for part in parts:
            is_called = part == parts[-1] and reference[2] and (quoted or "()" in token)
            is_type = quoted and part.istitle()
            if len(part) >= _SHORTEST_SYMBOL and (_COMPOUND.search(part) or is_called or is_type):
                yield Name(part, False)
