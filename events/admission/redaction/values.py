"""Tells a secret from what stands in its place: a placeholder, a variable, a word or a message."""

import re
from collections.abc import Callable
from typing import NamedTuple


class Found(NamedTuple):
    value: str
    before: str
    after: str
    quoted: bool


class Rule(NamedTuple):
    """An RE2 pattern whose group is the secret. An empty group marks where a value starts."""

    kind: str
    pattern: str
    accepts: Callable[[Found], bool]
    cue: str = ""
    """A part of every match, to look for first: open-ended patterns slow the pass over all text."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NOUNS = _words(
    "password passwords passwd passphrase pass pwd pw secret secrets token tokens key keys apikey"
    " credential credentials creds auth jwt hash env"
)
# One of these makes a placeholder of any phrase.
_MADE_UP = _words(
    "your yours example sample dummy fake mock placeholder changeme changeit change replace"
    " replaceme insert enter paste here todo tbd fixme redacted removed hidden masked omitted"
    " filtered invalid wrong test testing xxx"
)
_PROSE = _words(
    "a an and are as at be by can for from if in is it must no not of on only or should that the"
    " then this to via was when will with without flag option argument parameter prompt instead"
    " authentication required optional missing incorrect expired empty failed please"
)
_GENERIC = (_NOUNS | _MADE_UP | _PROSE) | _words(
    "none null nil true false yes off undefined unset set unknown default auto enabled disabled"
    " string str text varchar char bytes bool boolean int integer number any object await new"
    " function lambda async value val input data field file stdin plain plaintext hashed encrypted"
    " my some old user username name db database api access bearer basic foo bar baz abc xyz dev"
    " local localhost admin root guest postgres mysql redis include omit same origin read write"
    " inherit bcrypt scrypt ask login flow form page reset manager policy protected"
)
_REFERENCE = re.compile(
    r"""\\?\$(?:[{(]|(?:env:\w+|[A-Z_][A-Z_\d]*|[a-z_]+(?:[A-Z][a-z]+)*|\d)(?:$|[\s/:.\[\\-]))
    | [#%]\{ | %\(\w+\) | %[sdvq]$ | ([%@!])[A-Za-z_.]+\1$ | __\w+__$ | [:@][a-z_]+$
    | \{\{ | <[%?] | [<{\[(]+(?:[A-Za-z_][A-Za-z_ .,:|/'"-]*\d?|\d?)(?:$|[>}\])(\[])
    | !(?:vault|secret|Ref|Sub|GetAtt|ENV)\b | ENC[(\[] | (?:env|file|vault|arn|ssm|secret):
    | (?!.*@)[a-z][a-z\d+]*:// | (?:~|\.\.?)/ | /[a-z.][a-z_.-]*(?:/[\w./-]*)?$ | [A-Z]:\\
    | [\w./-]+\.(?:json|txt|pem|key|ya?ml|env|p12|[jt]sx?|py|go|rs|md)(?::\d+)*$
    | [\^~>=<v]*\d+\.\d+\.[\dx]+(?:-[\w.]+)?$""",
    re.VERBOSE,
)
_FILLER = re.compile(r"(?i)\[REDACTED|\.\.\.|…|\*\*\*|•••|x{5}|0{12}|\$\{|\{\{|^[\W_]*$|^(.)\1*$")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_ONLY_WORDS = re.compile(r"(?:[^\W\d]|[ .-])++[:?]?")
_CODE = re.compile(
    r"[&*!@$(\[{]*+([A-Za-z_](?:\w|-(?!>))*+)(?:!?[(\[<{)\]]|(?:[?!]?\.|->|::)[A-Za-z_#])"
)
_ALGORITHM = re.compile(
    r"(?i)(?:int|float|base|sha|utf|aes|\b[uif])(?:8|16|32|64|128|256|512)|25519|256k1|e2e"
)


def is_random(value: str) -> bool:
    """Generated text changes between digits and cases every few characters, or has no breaks."""
    for run in re.split(r"[\s_.-]", value) if len(value) < 32 else [value]:
        pieces = _PIECE.findall(run)
        changes = len(pieces) - len(re.findall(r"[\s_./-]", run))
        if changes >= 4 and sum(map(len, pieces)) < 3.2 * len(pieces):
            return True
    return bool(re.search(r"[a-z\d]{20}|[A-Z\d]{20}|(?:\d+[A-Za-z]+){3}", value[:200]))


def is_words(value: str) -> bool:
    """Words or an identifier, as opposed to something with digits or symbols in it."""
    value = _ALGORITHM.sub("x", value)
    return bool(_ONLY_WORDS.fullmatch(value)) and not is_random(value)


def is_filler(value: str) -> bool:
    return bool(_FILLER.search(value))


def is_code(value: str) -> bool:
    """A call, an index, an attribute or a generic type."""
    start = _CODE.match(value)
    if not start or not (is_words(start[1]) or re.fullmatch(r"[a-z]+\d", start[1])):
        return value.startswith("!!")
    return not re.search(r"[#%^~]|\w[@$]", value) and not is_random(re.split(r"[(\[<]", value)[0])


def is_stand_in(value: str) -> bool:
    """A placeholder, a reference to where the secret is, or a message about it."""
    if is_filler(value) or _REFERENCE.match(value):
        return True
    if re.match(r"[\s,)]|\+.*\+$", value):  # what lies between two literals
        return True
    words = [piece.lower() for piece in _PIECE.findall(value)]
    if " " in value or "|" in value:
        is_label = value[0].isupper() and is_words(value)
        return is_label or not (_PROSE | _NOUNS | _MADE_UP).isdisjoint(words)
    if re.match("(?i)your[_-]", value):
        return True
    if not is_words(value):
        numbered = re.fullmatch(r"([A-Za-z_-]+)[_-](?:v?\d{1,6}|abc\d*)", value)
        return bool(numbered and {*re.split("[_-]", numbered[1].lower())} & (_MADE_UP | {"token"}))
    return (
        _GENERIC.issuperset(words)
        or not _MADE_UP.isdisjoint(words)
        or words[-1] in _NOUNS
        or (value.isupper() and "_" in value)
        or bool(re.match(r"(?:my|your|new|old|test|some)(?:pass|pw|secret|token|api|key)", value))
        or bool(re.match(r"(?:process|os|env|var|local|self|this|config|settings)\.", value))
    )


def is_credential(found: Found) -> bool:
    """For a place where only a password can stand, so that even a plain word is one."""
    return len(found.value) >= 3 and not is_stand_in(found.value)


def is_generated(found: Found) -> bool:
    """For a place where other things stand too."""
    value = found.value
    return len(value) >= 16 and is_random(value) and not is_stand_in(value) and not is_code(value)
