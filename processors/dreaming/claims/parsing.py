"""Reads a note as claims: a subject, a verb, and the phrases that follow, with a polarity."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from yesterlog.processors.dreaming.claims import cues, words
from yesterlog.processors.dreaming.claims.tokens import QUANTITIES, Token, tokenise
from yesterlog.processors.dreaming.claims.verbs import Verb, find_verb
from yesterlog.projections.ledger.claim_keys import FUNCTION_WORDS, normalise, stem

# Each preposition, and the role that it gives to its phrase.
_PREPOSITIONS = """
    in on at inside within under, with using via through, to into onto, by, from, for about, as,
    over, before, after, than, without, behind, against, between, above, below,
    when if while whenever during where
"""
_ROLES = {word: line.split()[0] for line in _PREPOSITIONS.split(",") for word in line.split()}
_DETERMINERS = words.spellings("the a an our my your their its every each")
_DENIALS = frozenset({"not", "no", "never", "nobody", "none", "nothing"})
_SKIPPED = FUNCTION_WORDS | _DENIALS | {",", ":", "=", "==", "longer", "down", "away", "first"}
_REPLACING = words.stems("replace supersede succeed")
_PREFERRING = words.stems("prefer choose pick favor favour")


class ClaimTerm(NamedTuple):
    """A word that carries meaning, and the phrase in which it stands."""

    stem: str
    kind: str
    role: str  # "subject", "verb", "object", or a preposition
    phrase: int
    determiner: str = ""  # of its phrase


@dataclass(frozen=True, slots=True)
class Claim:
    terms: tuple[ClaimTerm, ...]
    stems: frozenset[str]
    verb: Verb
    former: frozenset[str]  # the value that it gives up
    aside: frozenset[str]
    scopes: frozenset[str]
    tokens: tuple[str, ...]
    negated: bool
    changed: bool  # it says that something is different now
    moved: bool  # ... by its verb: "moved to", "raised to"
    event: bool  # it tells what happened, which stays true
    listing: bool  # it names several things: "A and B"

    @property
    def takes_many(self) -> bool:
        """A second value would stand beside this one: "supports", "can", "is available in"."""
        if self.verb.is_be:
            return any(term.stem in words.MANY_VALUED for term in self.role("object")[:1]) and (
                self.terms[-1].role != "object"
            )
        if self.verb.passive and self.verb.stem in words.stems("provide handle read maintain"):
            return self.verb.optional
        return self.verb.optional or self.verb.stem in words.MANY_VALUED

    @property
    def vague(self) -> bool:
        """Its subject depends on where it was said: "it", "the problem"."""
        subject = self.role("subject")
        if not subject:
            return bool(self.tokens) and self.tokens[0] in ("it", "this", "that", "they", "these")
        return (
            subject[-1].stem in words.VAGUE
            and (len(subject) == 1 or subject[-1].stem == "error")
            and self.verb.is_be
        )

    def role(self, *roles: str) -> list[ClaimTerm]:
        return [term for term in self.terms if term.role in roles]

    def phrase(self, number: int) -> list[ClaimTerm]:
        return [term for term in self.terms if term.phrase == number]


@dataclass(frozen=True, slots=True)
class ParsedMemory:
    claims: tuple[Claim, ...]
    stems: frozenset[str]
    tentative: bool
    additive: bool
    temporary: bool


@lru_cache(maxsize=1 << 15)
def parse(text: str) -> ParsedMemory:
    text = normalise(text).strip()
    claims = tuple(
        claim
        for clause in cues.clauses(text)
        for tokens in _split_at_conjunctions(tokenise(clause.text))
        if (claim := _claim(tokens, clause)).terms or claim.former
    )
    return ParsedMemory(
        claims,
        stems=frozenset().union(*(claim.stems | claim.former for claim in claims)),
        tentative=bool(cues.TENTATIVE.search(text)),
        additive=bool(cues.ADDITIVE.search(text)),
        temporary=bool(cues.TEMPORARY.search(text)),
    )


def _split_at_conjunctions(tokens: list[Token]) -> list[list[Token]]:
    """Split at a comma or "and" that has a verb on each side."""
    parts, start = [], 0
    joints = [index for index, token in enumerate(tokens) if token.text in (",", "and", ":")]
    for joint, end in zip(joints, [*joints[1:], len(tokens)], strict=False):
        left, right = tokens[start:joint], tokens[joint + 1 : end]
        if left and left[0].text not in _ROLES and _is_clause(left) and _is_clause(right):
            parts.append(left)
            start = joint + 1
    return [*parts, tokens[start:]]


def _is_clause(tokens: list[Token]) -> bool:
    verb = find_verb(tokens)
    return bool(verb.stem) and verb.end < len(tokens) + (verb.start > 0)


def _claim(tokens: list[Token], clause: cues.Clause) -> Claim:
    verb = find_verb(tokens)
    texts = tuple(token.text for token in tokens)
    terms, opposites = _without_opposites(_terms(tokens, verb), verb)
    terms, given_up = _take_former_value(terms, verb, texts)
    removed = verb.removes and not given_up
    moved = verb.changes and (bool(given_up) or any(term.role == "to" for term in terms))
    moved = moved or (verb.stem == stem("rewrite") and verb.inflected)
    terms = _in_plain_roles(terms, verb, moved, removed)
    terms, renewed = _without_new(terms) if verb.is_be else (terms, False)

    stems = frozenset(term.stem for term in terms)
    former = frozenset(term.stem for term in given_up) | _meaningful(clause.former)
    aside = _meaningful(clause.aside)
    denials = sum(text in _DENIALS for text in texts) + opposites + (verb.stem == "avoid")
    dated = clause.dated or any(term.kind == "day" and term.role != "to" for term in terms)
    announced = moved or removed or (verb.past and stem("enable") in stems)
    standing = announced or verb.stem in words.DECIDING or (clause.changed and not verb.is_be)
    return Claim(
        tuple(terms),
        stems,
        verb,
        former - stems,
        aside,
        scopes=(stems | aside) & words.SCOPES - _parts_of_names(tokens, verb),
        tokens=texts,
        negated=(denials + removed) % 2 == 1,
        changed=clause.changed or announced or renewed or "longer" in texts,
        moved=moved,
        event=(verb.past and (dated or not standing)) or bool(cues.FORMERLY.search(clause.text)),
        listing=any(text in ("and", "or", ",") for text in texts[verb.end :]) or "and" in texts,
    )


def _parts_of_names(tokens: list[Token], verb: Verb) -> set[str]:
    """In a value such as "acme-staging", no word is a scope."""
    return {token.stem for token in tokens[verb.end :] if token.text.startswith("-")}


def _without_opposites(terms: list[ClaimTerm], verb: Verb) -> tuple[list[ClaimTerm], int]:
    """Turn "disabled" into "enabled", and count the denials that this leaves."""
    linked = verb.stem in ("be", "turn", stem("make"))
    plain = [
        term._replace(stem=_positive(term.stem, verb.passive))
        if term.role == "verb" or (linked and term.role == "object")
        else term
        for term in terms
    ]
    return plain, sum(a != b for a, b in zip(terms, plain, strict=True))


def _positive(word: str, participle: bool) -> str:
    if participle and word.startswith("un") and word not in words.REMOVING:
        return word[2:]
    return words.OPPOSITES.get(word, word)


def _in_plain_roles(
    terms: list[ClaimTerm], verb: Verb, moved: bool, removed: bool
) -> list[ClaimTerm]:
    """Drop a verb that only links, and make the thing that has a value the subject."""
    silent = moved or removed or verb.stem == "avoid"
    terms = [t for t in terms if t.role != "verb" or not (silent or t.stem in words.LINKING)]
    if moved or (verb.stem == "set" and any(term.role == "to" for term in terms)):
        return [t._replace(role="subject") if t.role == "object" else t for t in terms]
    subject = [term for term in terms if term.role == "subject"]
    rest = terms[len(subject) :]
    titled = bool(rest) and rest[0].role == "object" and rest[0].determiner in ("the", "our", "my")
    if (
        verb.is_be
        and titled
        and subject
        and not subject[0].determiner
        and (rest[0].stem == "new" or (_is_attribute(rest) and not _is_attribute(subject[1:])))
    ):
        # "Dana is the lead" becomes "the lead is Dana".
        holder = [
            ClaimTerm(t.stem, "name" if t.kind == "word" else t.kind, "object", 1) for t in subject
        ]
        return [term._replace(role="subject", phrase=0) for term in rest] + holder
    return terms


def _without_new(terms: list[ClaimTerm]) -> tuple[list[ClaimTerm], bool]:
    """The "new owner" announces a change of owner, where "new users" are other users."""
    subject = [term for term in terms if term.role == "subject"]
    for index, term in enumerate(subject):
        if term.stem == "new" and _is_attribute(subject[index:]):
            return [other for other in terms if other != term], True
    return terms, False


def _is_attribute(terms: list[ClaimTerm]) -> bool:
    return any(term.stem in words.ATTRIBUTES for term in terms)


def _meaningful(text: str) -> frozenset[str]:
    tokens = tokenise(text) if text else ()
    return frozenset(t.stem for t in tokens if t.text not in _SKIPPED and t.text not in _ROLES)


def _terms(tokens: list[Token], verb: Verb) -> list[ClaimTerm]:
    """Give each word that carries meaning its role."""
    terms: list[ClaimTerm] = []
    role, phrase, determiner = "subject", 0, ""
    lasting = any(token.kind == "duration" for token in tokens)
    for index, token in enumerate(tokens):
        following = tokens[index + 1].text if index + 1 < len(tokens) else "in"
        if index == verb.end - 1 and verb.stem:
            # With a duration, "keep" says how long rather than where.
            kept = lasting and verb.stem in (stem("keep"), stem("store"))
            terms.append(ClaimTerm(stem("retain") if kept else verb.stem, "word", "verb", -1))
            role, phrase, determiner = "object", phrase + 1, ""
        elif verb.start <= index < verb.end:
            continue
        elif token.text == "on" and index >= verb.end and _is_switch(tokens, index, following):
            terms.append(ClaimTerm(stem("enable"), "word", role, phrase))
        elif token.text in _ROLES:
            # "The timeout for uploads" is one subject, where "In CI, the timeout" is not.
            if index >= verb.end or role != "subject" or not terms:
                role, phrase, determiner = _ROLES[token.text], phrase + 1, ""
        elif token.text in _DETERMINERS or token.text == "we":
            if index < verb.start and terms and role != "subject":
                role, phrase = "subject", phrase + 1
            if not terms or terms[-1].phrase != phrase:
                determiner = token.text.replace("each", "every") if token.text != "we" else ""
        elif token.text not in _SKIPPED:
            terms.append(ClaimTerm(token.stem, token.kind, role, phrase, determiner))
    return terms


def _is_switch(tokens: list[Token], index: int, following: str) -> bool:
    """Tell "logging is on" from "the app is on Heroku"."""
    return following in _ROLES or tokens[index - 1].stem == stem("turn")


def _take_former_value(
    terms: list[ClaimTerm], verb: Verb, texts: tuple[str, ...]
) -> tuple[list[ClaimTerm], list[ClaimTerm]]:
    """Rewrite each way to say "from X to Y" as "to Y", and return X apart."""
    roles = {term.role for term in terms}
    if not verb.inflected and {"subject", "with"} <= roles:
        return terms, []  # What something does: "the formatter replaces tabs with spaces".
    if verb.stem in _REPLACING or (verb.stem == stem("swap") and "from" not in roles):
        new = next((role for role in ("with", "by") if role in roles), "subject")
        new = "for" if verb.stem == stem("swap") and "for" in roles else new
        old = "subject" if verb.passive else "object"
    elif verb.removes and any(text in ("favor", "favour") for text in texts):
        terms = [term for term in terms if term.stem not in ("favor", "favour")]
        old, new = "subject" if verb.passive else "object", "in"
    elif verb.stem == stem("rename") and "from" not in roles:
        old, new = "subject" if verb.passive else "object", "to"
        if any(term.determiner for term in terms if term.role == old):
            # "The package was renamed" gives a new name, where "utils was renamed" loses one.
            return [*terms, ClaimTerm(stem("name"), "word", old, 0)], []
    elif verb.stem == stem("take") and "over" in texts:
        terms = [t._replace(role="object") if t.role in ("over", "as") else t for t in terms]
        old, new = "from", "subject"
    elif verb.changes and "from" in roles and (not verb.removes or "to" in roles):
        old, new = "from", "to"
    elif verb.stem in _PREFERRING and "over" in roles:
        old, new = "over", ""
    else:
        return terms, []
    kept = [t._replace(role="to") if t.role == new else t for t in terms if t.role != old]
    given_up = [term for term in terms if term.role == old]
    if any(term.kind in QUANTITIES for term in given_up):
        # In "from Node 18 to 20", Node stays.
        kept += [t._replace(role="subject") for t in given_up if t.kind not in QUANTITIES]
    return kept, given_up
