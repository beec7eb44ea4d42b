"""Cheap keys under which memories are indexed, so that dreaming need not try all pairs.

The comparison of two notes reads words through the same functions, which is why two notes that
it can relate share a key. A change here changes the index, and needs a new `VERSION`.
"""

import re
import unicodedata
from functools import lru_cache

VERSION = 1
MAX_CHARACTERS = 2000  # A longer note is a document: it is only ever compared as a whole.

_FUNCTION_WORDS = """
    a an the this that these those our my your their its his her we i you they it us them there
    here is are was were be been being am has have had do does did will shall must should can may
    to of in on at for with by from as into onto via and so then just still really please always
    each every any not no never now up out back ever very which who
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())

_CONTRACTIONS = {
    "can't": "can not",
    "won't": "will not",
    "n't": " not",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'m": " am",
    "it's": "it is",
    "that's": "that is",
    "there's": "there is",
}
_CONTRACTION = re.compile(
    r"(?:\b(?:can't|won't|it's|that's|there's)|(?<=\w)(?:n't|'re|'ve|'ll|'m))\b", re.IGNORECASE
)
_COMPOUNDS = {
    r"cannot": "can not",
    r"dont": "do not",
    r"time[sd]?[ -]out": "timeout",
    r"on[ -]call": "oncall",
    r"sign[ -]?in|log-in|log in(?= (?:with|to|using|via|through|as)\b|[.,]|$)": "login",
    r"a single": "one",
    r"sign[ -]ups?": "signup",
    r"stand-up": "standup",
    r"front[ -]end": "frontend",
    r"back[ -]end": "backend",
    r"back(?:ed|s)? up": "backup",
    r"time zone": "timezone",
    r"e-mail": "email",
    r"test suite": "tests",
    r"pull requests?": "PR",
    r"node\.?js": "Node",
    r"github actions": "GitHubActions",
    r"gitlab ci": "GitLabCI",
    r"google cloud(?: platform)?": "GCP",
    r"google meet": "GoogleMeet",
    r"google (?:docs|drive)": "GoogleDocs",
    r"cloud run": "CloudRun",
    r"sql server": "SQLServer",
    r"invit(?:e|ation)[ -]only": "inviteonly",
    r"read-only": "readonly",
    r"read-write": "writable",
    r"by hand": "manually",
    r"prior to|ahead of": "before",
    r"at most|no more than": "max",
    r"local disk": "disk",
    r"in the background": "asynchronously",
    r"one (?:at a time|by one)": "serially",
    r"self-host(?:ed)?|on-prem(?:ises?)?": "selfhosted",
    r"local time": "localtime",
    r"plain ?text": "plaintext",
    r"docker hub": "DockerHub",
    r"opt-in": "optin",
    r"opt-out": "optout",
    r"on-site|in the office": "onsite",
    r"generally available": "GA",
    r"trunk-based(?: development)?": "trunk",
    r"env(?:ironment)? var(?:iable)?s?": "envvars",
    r"at least|(?:and|or) (?:later|newer|above|higher|up)": "min",
    r"vs code": "VSCode",
    r"in charge of|responsible for": "owning",
    r"looks? after": "maintains",
    r"(?:is|are) due": "is",
}
_COMPOUND = re.compile(rf"\b(?:{'|'.join(_COMPOUNDS)})(?![\w/-]|\.\w)", re.IGNORECASE)

# The first word of a line stands for the others.
_SYNONYMS = """
    run ran execute
    write wrote written
    build built
    rebuild rebuilt
    rewrite rewrote rewritten
    do done did
    compile compiler
    send sent
    keep kept
    hold held
    go goes went gone
    get got
    take took taken
    make made
    lead led
    choose chose chosen
    use using used uses utilize utilise
    need require required mandatory compulsory requirement
    allow permit
    max maximum
    min minimum
    limit cap capped
    expire expiry expiration lifetime ttl valid
    retain retention
    deploy deployment
    config configuration
    doc documentation
    db database
    repo repository
    directory folder dir
    app application
    production prod
    development dev
    local locally
    dependency deps
    auth authentication authenticate
    postgres postgresql pg
    kubernetes k8s
    mongo mongodb
    javascript js
    typescript ts
    yaml yml
    lint linter
    format formatter
    bundle bundler
    indent indentation
    own owner ownership
    maintain maintainer
    approve approval
    store storage
    rotate rotation
    encrypt encryption
    compress compression
    license licence
    color colour
    manual manually
    automatic automatically automated
    sync synchronous synchronously
    async asynchronous asynchronously
    parallel concurrently
    serial serially sequential sequentially
    start begin
    delete purge
    secret credential
    price cost
    track tracker
    direct directly straight
"""
_PIECE = re.compile(r"[^\W_]+")


def normalise(text: str) -> str:
    """Spell contractions and compounds in one way, keeping the case of everything else."""
    text = unicodedata.normalize("NFC", text).replace("’", "'").replace("“", '"').replace("”", '"')
    if "'" in text:
        text = _CONTRACTION.sub(lambda found: _CONTRACTIONS.get(found[0].lower(), found[0]), text)
    return _COMPOUND.sub(lambda found: _compound(found[0]), text)


@lru_cache(maxsize=1024)
def _compound(text: str) -> str:
    return next(word for p, word in _COMPOUNDS.items() if re.fullmatch(p, text, re.IGNORECASE))


def _strip_ending(word: str) -> str:
    if len(word) < 4 or not word.isalpha():
        return "pr" if word == "prs" else word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(("ss", "us", "is", "https")):
        word = word[:-1]
    for ending in ("ing", "ed"):
        if word.endswith(ending) and len(word) > len(ending) + 2 and not word.endswith("eed"):
            word = word.removesuffix(ending)
            break
    if (
        len(word) > 3
        and word != "locale"
        and (word[-1] == "e" or (word[-1] == word[-2] and word[-1] not in "sd"))
    ):
        word = word[:-1]
    return word


_CANONICAL = {
    _strip_ending(word): _strip_ending(line.split()[0])
    for line in _SYNONYMS.splitlines()
    for word in line.split()
}


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Give one form for the inflections and close synonyms of a word."""
    bare = _strip_ending(word.casefold())
    return _CANONICAL.get(bare, bare)


def claim_keys(text: str) -> set[str]:
    """Return the keys of a note. Two notes that may be related share at least one."""
    pieces = _PIECE.findall(normalise(text[:MAX_CHARACTERS]).casefold())
    stems = [stem(piece) for piece in pieces if piece not in FUNCTION_WORDS]
    # A subject made of common words is still rare as a whole, and it usually opens the note.
    openings = {" ".join(stems[:length]) for length in (2, 3, 5) if len(stems) > length}
    return {*stems, *openings} or {text[:MAX_CHARACTERS].strip().casefold()}
