"""Turns text into index terms: stems of prose, identifiers whole and in parts, pairs for CJK.

A change to what this module gives needs a new version of the lexical projection.
"""

import re
import string
import threading
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise

import apsw

Word = tuple[str, list[str]]
"""A word as it was written, and its terms: the whole, then any parts."""

MAX_TERM_CHARS = 64
SHORT_HASH = 7
"""The fewest digits to which git shortens a commit."""
_MEMO_SIZE = 80_000

# Scripts that are written without spaces, or that glue particles to their words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_PIECE = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)|(?P<emoji>[{_EMOJI}])"
    rf"|(?P<word>(?:[^\W{_UNSPACED}]|[{_VOWEL_SIGNS}])+(?:'t\b|(?:\+\+|#)(?!\w))?)"
)
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_CLITIC = re.compile(r"(?<=\w)'(?:s|re|ve|ll|d|m)\b", re.IGNORECASE)
_WORD_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_HEX = re.compile(r"(?:0x)?[0-9a-f]{7,}")
_IN_CHUNK = frozenset((string.ascii_letters + string.digits + "_'+#").encode())
_SEPARATORS_TO_SPACES = bytes(b if b > 127 or b in _IN_CHUNK else 32 for b in range(256))

# The stemmer only strips suffixes.
_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in """
    become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought
    catch/caught child/children choose/chose/chosen come/came draw/drew/drawn drink/drank
    drive/drove/driven eat/ate/eaten fall/fell/fallen feel/felt find/found fly/flew/flown
    forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes
    grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held index/indices keep/kept
    know/knew/known lead/led lose/lost make/made man/men mean/meant meet/met pay/paid
    rebuild/rebuilt rewrite/rewrote/rewritten ride/rode run/ran say/said see/saw/seen sell/sold
    send/sent show/shown sing/sang/sung sleep/slept speak/spoke/spoken spend/spent swim/swam
    take/took/taken teach/taught tell/told think/thought throw/threw/thrown
    understand/understood wear/wore/worn win/won woman/women write/wrote/written
    """.split()  # noqa: SIM905
    for form in forms.split("/")[1:]
}
_stemming = threading.Lock()


def index_text(text: str) -> str:
    """The text's terms, in order, separated by single spaces."""
    return " ".join(filter(None, map(_memo.__getitem__, _chunks(text))))


def terms(text: str) -> list[str]:
    return index_text(text).split()


def words(text: str) -> list[Word]:
    """The same terms, grouped under the words that they come from."""
    return [word for chunk in _chunks(text) for word in _chunk_words(chunk.decode())]


def is_unspaced(term: str) -> bool:
    """Whether the term is a character, or a pair of them, of a script such as Chinese."""
    return not term.isascii() and bool((piece := _PIECE.match(term)) and piece["unspaced"])


def is_hash(term: str) -> bool:
    return len(term) >= SHORT_HASH and bool(_HEX.fullmatch(term))


class _Memo(dict[bytes, str]):
    """Most chunks have been seen before, so a text costs little more than a lookup for each."""

    def __missing__(self, chunk: bytes) -> str:
        expanded = " ".join([term for _, found in _chunk_words(chunk.decode()) for term in found])
        if len(chunk) <= MAX_TERM_CHARS:
            if len(self) >= _MEMO_SIZE:
                self.clear()
            self[chunk] = expanded
        return expanded


_memo = _Memo()


def _chunks(text: str) -> list[bytes]:
    return text.encode("utf-8", "replace").translate(_SEPARATORS_TO_SPACES).split()


def _chunk_words(chunk: str) -> list[Word]:
    if not chunk.isascii():
        chunk = _ACCENT.sub("", unicodedata.normalize("NFKD", chunk.replace("’", "'")))
        chunk = unicodedata.normalize("NFC", chunk)
    elif (word := chunk.strip("_'")).replace("_", "").isalnum():
        return [(word, _word_terms(word))]
    found: list[Word] = []
    for unspaced, emoji, word in _PIECE.findall(_CLITIC.sub("", chunk)):
        if word := word.replace("'", "").strip("_"):
            found.append((word, _word_terms(word)))
        if first := emoji or unspaced[:1]:
            found.append((first, [first]))
        found += [(a + b, [a + b, b]) for a, b in pairwise(unspaced)]
    return found


def _word_terms(word: str) -> list[str]:
    whole = word.replace("_", "").casefold()[:MAX_TERM_CHARS]  # get_user is getUser
    if is_hash(whole):
        return [whole] if len(whole) == SHORT_HASH else [whole, whole[:SHORT_HASH]]
    if len(word) > 2 * MAX_TERM_CHARS or whole.endswith(("+", "#")):
        return [whole]
    parts = _WORD_PART.findall(word) if word.isascii() else word.split("_")
    if len(parts) < 2:
        return [_stem(whole)]
    return [_stem(whole), *(_stem(part.casefold()) for part in parts if part)]


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    with _stemming:
        (stem,) = _porter()(
            _IRREGULAR.get(word, word).encode(),
            apsw.FTS5_TOKENIZE_DOCUMENT,
            None,
            include_offsets=False,
            include_colocated=False,
        )
    return str(stem)


@cache
def _porter() -> apsw.FTS5Tokenizer:
    return apsw.Connection(":memory:").fts5_tokenizer("porter", ["ascii"])
