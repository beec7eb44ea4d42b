"""Finds the main verb of a clause, from word lists and the words around it."""

from typing import NamedTuple

from yesterlog.processors.dreaming.claims import words
from yesterlog.processors.dreaming.claims.tokens import QUANTITIES, Token
from yesterlog.projections.ledger.claim_keys import stem

_BE = frozenset({"is", "are", "was", "were", "be", "been", "being", "am"})
_HAVE = frozenset({"has", "have", "had"})
_MODALS = frozenset({"must", "should", "shall", "will", "can", "may", "do", "does", "did"})
_AUXILIARIES = _BE | _HAVE | _MODALS
_ADVERBS = frozenset(
    {"not", "no", "longer", "never", "always", "still", "just", "all", "also", "ever"}
)
_PRONOUNS = frozenset({"we", "i", "you", "they", "it"})
_DETERMINERS = frozenset({"the", "a", "an", "our", "my", "your", "their", "its", "each", "every"})
_PREPOSITIONS = words.spellings(
    "in on at to with by from for via through as after before over under into of"
)
_SUBORDINATING = frozenset({"before", "after", "when", "if", "while", "unless", "until"})
# After these, a word such as "tests" is the object: "run tests in Docker".
_COMMANDS = words.spellings("run write use keep put send store add install create read make")
_RELATIVES = frozenset({"that", "which", "who", "where"})


class Verb(NamedTuple):
    stem: str  # empty when the clause has no verb
    start: int  # the tokens of the verb, with its auxiliaries
    end: int
    passive: bool = False
    past: bool = False
    optional: bool = False  # "can", "may"
    inflected: bool = False  # "moved" or "moving", as opposed to "moves"

    @property
    def is_be(self) -> bool:
        return self.stem == "be"

    @property
    def changes(self) -> bool:
        """A job that "moves files to S3" announces no change; one that "moved to S3" does."""
        if self.stem in (stem("replace"), stem("supersede"), stem("take")):
            return self.stem != stem("take") or self.inflected
        if self.past and self.stem in words.RESIZING:
            return True
        reported = self.inflected and (self.past or not self.passive)
        return (reported or self.start == 0) and (self.stem in words.CHANGING or self.removes)

    @property
    def removes(self) -> bool:
        if self.stem == stem("go"):
            return self.passive
        stopping = self.stem in (stem("stop"), stem("drop")) and self.start == 0
        return self.stem in words.REMOVING and (self.inflected or stopping)


def find_verb(tokens: list[Token]) -> Verb:
    texts = [token.text for token in tokens]
    # The main verb comes before any "when ..." or "before ...".
    length = next((i for i, text in enumerate(texts) if i and text in _SUBORDINATING), len(texts))
    texts = texts[:length]
    auxiliary = _first_auxiliary(texts)
    finite = _first_finite(tokens, auxiliary, sure=auxiliary < len(texts) or ":" in texts)
    if finite is not None:
        past = _is_past(texts[finite])
        passive = past and texts[finite + 1 : finite + 2] == ["by"]
        return Verb(tokens[finite].stem, finite, finite + 1, passive, past, inflected=past)
    if auxiliary < len(texts):
        return _verb_group(tokens, auxiliary)
    if texts.count("=") == 1 and 0 < (index := texts.index("=")) <= 3 and _is_name(tokens[:index]):
        return Verb("=", index, index + 1)
    if ":" in texts[1:]:
        index = texts.index(":", 1)
        return Verb("be", index, index + 1, past=_is_past(texts[index - 1]))
    return Verb("", len(tokens), len(tokens))


def _is_name(tokens: list[Token]) -> bool:
    """Tell the name of a setting from a line of code or a sentence that mentions one."""
    return len(tokens) == 1 or all(
        token.text.isalpha() and token.text not in _PREPOSITIONS for token in tokens
    )


def _is_past(text: str) -> bool:
    return text in words.IRREGULAR_PAST or (text.endswith("ed") and not text.endswith("eed"))


def _first_auxiliary(texts: list[str]) -> int:
    found = [index for index, text in enumerate(texts) if text in _AUXILIARIES]
    # In "the bucket where logs are kept is X", the first one belongs to the subject.
    if len(found) > 1 and found[1] > found[0] + 1 and _RELATIVES & set(texts[: found[0]]):
        return found[1]
    return found[0] if found else len(texts)


def _first_finite(tokens: list[Token], limit: int, sure: bool) -> int | None:
    """Pick the likeliest verb. With `sure`, an auxiliary follows, and is likelier than most."""
    best, best_score = None, 3 if sure else 0
    for index, token in enumerate(tokens[:limit]):
        if token.text in _RELATIVES:
            break
        if (score := _verb_score(tokens, index)) > best_score:
            best, best_score = index, score
        if best_score >= 4:
            break
    return best


def _verb_score(tokens: list[Token], index: int) -> int:
    """Score a token from 0 (no verb) to 4 (certainly the verb)."""
    token = tokens[index]
    before = tokens[index - 1].text if index else ""
    after = tokens[index + 1] if index + 1 < len(tokens) else Token("", "", "word")
    if token.kind != "word" or not token.text.isalpha() or token.text in _ADVERBS:
        return 0
    if before in _DETERMINERS or before in _PREPOSITIONS or after.text in (":", "=", "of"):
        return 0
    known, past = token.stem in words.VERBS, _is_past(token.text)
    if before in _PRONOUNS or before in ("never", "always", "longer"):
        return 4 if token.text not in _DETERMINERS and token.text != "only" else 0
    if token.text.endswith("ing"):
        return 0
    opens_phrase = after.text in _DETERMINERS or after.text in _PREPOSITIONS or after.kind != "word"
    if index == 0 or before in (",", ":"):
        if token.text.endswith("s") and token.text != "uses" and not token.text.endswith("ss"):
            return 0
        if (known or past) and (
            after.text in _DETERMINERS or after.text == "all" or token.text == "use"
        ):
            return 4
        if known or past:
            return 3 if past else 2
        return 2 if after.text in _DETERMINERS else int(after.text in ("with", "using", "via"))
    if past and not opens_phrase and before.endswith("s") and tokens[index - 1].stem in words.VERBS:
        return 1  # It describes the object: "retries failed deliveries".
    if known:
        if token.text.endswith("s") or past:
            if token.stem in words.SURE_VERBS and not past and after.text:
                return 3
            # "The cron job sends mail" has a verb where "the nightly builds run" has a noun.
            noun = after.stem in words.VERBS and after.kind == "word" and not past
            commanded = index == 1 and tokens[0].stem in words.VERBS and before[-1] != "s"
            return 1 if not after.text or (commanded and before in _COMMANDS) else 2 if noun else 3
        return 3 if before.endswith("s") and after.text else 1 if opens_phrase else 0
    if past or (token.text.endswith("s") and not token.text.endswith("ss")):
        return 1 if opens_phrase else 0
    return 1 if before.endswith("s") and after.kind in QUANTITIES else 0


def _verb_group(tokens: list[Token], start: int) -> Verb:
    """Read "has not been moved", "must use" or a bare "is"."""
    end = start
    while end < len(tokens) and (
        tokens[end].text in _AUXILIARIES
        or tokens[end].text in _ADVERBS
        or (tokens[end].text == "to" and tokens[end - 1].text in _HAVE)
    ):
        end += 1
    group = [token.text for token in tokens[start:end]]
    last = next(text for text in reversed(group) if text in _AUXILIARIES or text == "to")
    head = tokens[end] if end < len(tokens) else Token("", "", "name")
    optional = bool({"can", "may"} & set(group))
    past = bool({"was", "were", "did", "had"} & set(group))
    participle = _is_past(head.text) or head.text in words.PARTICIPLES
    if head.kind == "word" and head.text.isalpha():
        if participle and last in _BE | _HAVE:
            past = past or bool(_HAVE & set(group) and "to" not in group)
            return Verb(head.stem, start, end + 1, last in _BE, past, optional, inflected=True)
        if last in _BE and head.text.endswith("ing") and head.stem in words.VERBS:
            return Verb(head.stem, start, end + 1, False, past, optional, inflected=True)
        if (last in _MODALS or last == "to") and head.text not in _DETERMINERS:
            return Verb(head.stem, start, end + 1, False, past, optional)
    # The group ends with its last word, so that the adverbs in it are not taken for terms.
    return Verb("be" if last in _BE else stem("have"), start, end, False, past, optional)
