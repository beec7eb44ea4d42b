"""The sentences of a turn that will still matter in a later session. The cues are English."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from yesterlog.events.bodies.memories import MemoryKind
from yesterlog.processors.extraction.sentences import own_paragraphs, paragraphs
from yesterlog.processors.extraction.vocabulary import is_about_software, names_code

MAX_MEMORY_CHARS = 400


class Statement(NamedTuple):
    kind: MemoryKind
    text: str


def _pattern(source: str) -> re.Pattern[str]:
    """A space in the source stands for itself; line breaks and indentation do not."""
    return re.compile(re.sub(r"\n *", "", source).replace("'", "['’]?"), re.IGNORECASE)


_OPENER = _pattern(
    r"""(?:(?:ok(?:ay)?|yes|yeah|yep|no+|nope|nah|actually|also|and|but|so|oh|hi|hey|hello|well|btw
    |by the way|fyi|heads up|just so you know|again|wait|stop(?=[,.!])|sorry|thanks|great|good|right
    |alright|please|one more thing|important|correction|update(?=:)|reminder|note(?=:)|note that
    |as I said|I told you|that's wrong|wrong)\b(?! (?:more|longer|need))[\s,.:;!—–-]+)+"""
)
_ASKS_TO_REMEMBER = _pattern(
    r"""(?:(?:can|could|would|will) you (?:please )?(?=remember that)|I (?:want|need) you to )?
    (?:(?P<plain>remember(?: for (?:later|next time|the future))?(?: that |\s*:\s*)
    |(?:make a note|note for (?:later|next time|the future)|note to self|for future reference
    |for the record|memori[sz]e|(?:save|add) (?:this )?to (?:your )?memory)(?: that |[:,]\s*))
    |(?:remember|keep in mind|bear in mind|don't forget)
    (?!,? (?:when|how|what|where|why|who|if|me|that time)\b)(?: that|[:,])? )"""
)
_SCOPE = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|team)"
_STANDING = _pattern(
    r"\b(?:from now on|going forward|from here on|in (?:the )?future,|as a rule|by convention)"
)
_LEADING_SCOPE = _pattern(rf"(?:{_SCOPE}|here|(?:when|before|after|for|in) [^,]{{3,60}}(?=,)),? ")
_HABITS = (
    "use|pin|deploy|install|lint|format|squash|rebase|vendor|indent|merge|version|target|host"
    "|compile|bundle|mock|cache"
)
_LOOSE_HABITS = (
    "run|keep|store|write|name|put|test|build|release|ship|require|support|follow|prefer|avoid"
    "|allow|log|manage|generate|publish|track|sign|tag|commit|push|call|serve|handle|rely"
)
_OFTEN = r"(?:(?:always|never|only|now|still|also|usually|no longer|don't|do not) )"
_ACTS = (
    "use|mock|commit|push|add|edit|touch|modify|change|run|call|import|write|put|log|merge|rebase"
    "|amend|install|upgrade|hard-?code|delete|include|create"
)
_REASON = r"\b(?:because|since|so that|as it|due to|to avoid|otherwise|given that)\b"


class _Cue(NamedTuple):
    kind: MemoryKind
    start: re.Pattern[str]
    everyday: bool = True
    """Small talk has this form too, so the sentence must also be about software."""


_USER_CUES = (
    _Cue("decision", _pattern(rf"we (?:always )?(?:{_HABITS}) .*{_REASON}"), everyday=False),
    _Cue("convention", _pattern(rf"we {_OFTEN}?(?:{_HABITS}) (?!to\b)"), everyday=False),
    _Cue("decision", _pattern(r"decision: "), everyday=False),
    _Cue("convention", _pattern(r"(?:(?:new|house|team) )?(?:rule|convention): "), everyday=False),
    _Cue(
        "decision",
        _pattern(
            r"""(?:we|I|the team)(?:'ve| have| has)? (?:also |just |finally )?(?:decided|agreed
            |chose|picked|settled on|went with|opted|standardi[sz]ed)\b
            |we(?:'ve| have|'re| are)? (?:also |just |now )?(?:moved|switched|migrated|renamed
            |replaced|dropped|stopped using|upgraded|pinned|switching|moving|going with|sticking)\b
            |(?:let's|we'll|we will) (?:go with|stick (?:to|with)|standardi[sz]e on|switch to
            |migrate to|move to) |\S+ (?:now )?replaces \S+(?: (?:in|for|as) .*)?$"""
        ),
    ),
    _Cue("decision", _pattern(rf"(?:let's|we'll|we will) (?:use|keep|pin|drop) .*{_REASON}")),
    _Cue(
        "convention",
        _pattern(
            rf"""(?:you (?:should|must) )?(?:always|never)(?! mind) (?!\w+(?:ed|ing)\b)
            |(?:we|you) (?:should|must)(?: always| never| not|n't) |don't ever |stop using\s
            |we (?:always|never|no longer) |we {_OFTEN}?(?:{_LOOSE_HABITS})\s
            |make sure (?:to |you )always\s
            |(?:only use|prefer) |use [^,]{{1,60}}(?:,? not|,? never| instead of| rather than)\s
            |(?:don't|do not) use .*(?:[,;—–] ?use | instead\b)
            |(?:don't|do not|avoid) .*(?:{_REASON}|{_SCOPE}|\b(?:anymore|ever again|by hand)\b)
            |our (?:convention|policy|rule|standard|style) is\s
            |(?:this|our) (?:repo|repository|project|codebase|team) (?:uses|requires|targets)\s
            |(?:the |our )?(?:\w+ )?(?:tests|builds?|ci) (?:needs?|requires?) (?!to |more |fixing)
            |(?:all|every) [^,]{{3,50}} (?:must|ha(?:ve|s) to)\s
            |[^,]{{3,50}} (?:must|should) (?:always|never) """
        ),
    ),
    _Cue(
        "preference",
        _pattern(
            r"""I (?:(?:really|strongly|generally|usually|always|much) )?
            (?:prefer|hate it when you|(?:don't )?like it when you) |I (?:always|never) want\s
            |my preference is """
        ),
    ),
    _Cue(
        "fact",
        _pattern(
            r"""(?:the|our|this) [\w -]{2,30} (?:(?:is|are) now:?|(?:has been|was) (?:renamed|moved)
            |stays|lives? (?:in|at|under)) """
        ),
    ),
)
# Beside a task these limit that task; said alone, they correct the agent.
_PROHIBITION = _pattern(rf"(?:don't|do not) (?:{_ACTS}) ")
_ONE_OFF = _pattern(
    r"""\b(?:for now|right now|this time|just now|yet|today|tonight|tomorrow|for the moment
    |(?:this|that|the current) (?:task|pr|branch|change|commit|session|one|issue|bug|fix|file|line)
    |option \w|maybe|perhaps|I (?:guess|wonder|reckon)|not sure|(?:don't|do not) (?:know|need|have
    |want|see|think|care)|above|below)\b"""
)
_LEANS_ON_CONTEXT = _pattern(
    r"""^(?:\S+ ){0,3}(?:it|them|(?:that|this|these|those)(?= (?:again|one|way|is|was|to|in|for
    |because)\b|\W*$))\b(?! when you)"""
)
_REQUEST = _pattern(r"[,;]?\s+(?:(?:so|and|but) )?(?:(?:can|could|would) you|please) .*")
_GIVES_REASON = _pattern(r"(?:because|otherwise|it|they|that way|the reason)\b")

# Most replies hold none of these, and are passed over at little cost.
_CAUSE_HINTS = ("root cause", "issue was", "problem was", "bug was")
_DECISION_HINTS = (
    *("chose", "deci", "opted", "went with", "settled", "picked", "pinned", "switched"),
    *("going with", "go with", "stick", "instead of", "rather than"),
)
_AGENT_DECISION = _pattern(
    rf"""(?:decision: |(?:I|we)(?:'ve| have)? (?:deliberately |intentionally )?(?:chose|decided
    |opted|went with|settled on|picked|pinned|switched (?:to|from))\b
    |(?:I|we)(?:'m|'re| am| are|'ll| will) (?:going|go|sticking|stick) with\s
    |(?:I|we)(?:'ll| will)? (?:used?|kept) .* (?:instead of|rather than) ).*{_REASON}"""
)
_ROOT_CAUSE = _pattern(
    r"""(?:the )?root cause(?::+\s*| (?:is|was)(?: that |(?: clear)?: ))
    |the (?:issue|problem|bug) was (?:that |(?=in ))"""
)
_OWN_MISTAKE = re.compile(r"\b(?:I|[Mm]y)\b(?![`.(])")
_MOVES_ON = _pattern(r"(?:(?:the )?(?:fix|solution)|let me|let's|now|so I|I)\b")
_STATES_A_FAULT = _pattern(
    r"""\b(?:not|no|never|only|without|instead|but|missing|lack\w*|fail\w*|incorrect\w*|wrong\w*
    |always|unconditionally|caus\w+|ignor\w+|assum\w+|(?:did|does|do|was|were|is|are|could|would)n't)
    \b"""
)


def user_statements(text: str) -> Iterator[Statement]:
    """What the user asked to have remembered, and their rules, corrections and decisions."""
    lines = own_paragraphs(text)
    alone = sum(map(len, lines)) <= 2 and len(text) < MAX_MEMORY_CHARS
    for sentences in lines:
        for sentence, following in zip(sentences, [*sentences[1:], ""], strict=True):
            if len(sentence) > MAX_MEMORY_CHARS:
                continue
            corrects = alone and (sentence == lines[0][0] or is_correction(text))
            if statement := _user_statement(_without_opener(sentence), corrects=corrects):
                yield _with_reason(statement, following)


def agent_statements(text: str) -> Iterator[Statement]:
    """Decisions that come with their reasons, and the causes found for faults."""
    lowered = text.lower()
    if not any(hint in lowered for hint in (*_CAUSE_HINTS, *_DECISION_HINTS)):
        return
    sentences = [sentence for line in paragraphs(text) for sentence in line]
    if cause := next(_root_causes(sentences), None):
        yield Statement("fix", cause)
    for sentence in sentences:
        if (
            len(sentence) <= MAX_MEMORY_CHARS
            and _AGENT_DECISION.match(claim := _without_opener(sentence))
            and _stands_alone(claim)
            and is_about_software(claim)
        ):
            yield Statement("decision", claim)


def is_correction(text: str) -> bool:
    """Whether a user's turn opens by turning the agent away from what it was doing."""
    return bool(_CORRECTS.match(text.lstrip()))


_CORRECTS = _pattern(
    r"""(?:(?:ok(?:ay)?|oh|hmm+|but|please)[\s,.]+)?(?:no\b(?! (?:problem|worries|thanks))|nope|nah
    |wrong|that's (?:wrong|not)|actually|wait\b(?! (?:for|until))|stop\b|don't|do not|instead|sorry,
    |not (?:that|like)|I (?:said|meant|told you)|change (?:in|of) plans?
    |(?:can you )?(?:revert|undo))"""
)


def _user_statement(sentence: str, *, corrects: bool) -> Statement | None:
    if asked := _ASKS_TO_REMEMBER.match(sentence):
        claim = sentence[asked.end() :]
        if claim.endswith("?") and not sentence.lower().startswith(("can", "could", "w")):
            return None
        claim = claim.rstrip("?")
        if len(claim.split()) < 2 or claim.endswith(":"):
            return None
        if asked["plain"] or (is_about_software(claim) and _stands_alone(claim)):
            errand = claim.lower().startswith("to ")
            if not errand:
                return Statement(_kind(claim) or "fact", claim)
            if re.search(r"(?i)\b(?:always|never|every|before|after|whenever)\b", claim):
                return Statement("convention", claim[3:])
        return None
    prohibits = corrects and _PROHIBITION.match(sentence) and is_about_software(sentence)
    kind = _kind(sentence) or ("convention" if prohibits else None)
    if kind is None:
        return None
    claim = sentence if _STANDING.match(sentence) else _REQUEST.sub("", sentence)
    return Statement(kind, claim) if _stands_alone(claim) else None


def _kind(claim: str) -> MemoryKind | None:
    scope = _LEADING_SCOPE.match(claim)
    for cue in _USER_CUES:
        matches = cue.start.match(claim) or (scope and cue.start.match(claim, scope.end()))
        if matches and (not cue.everyday or is_about_software(claim)):
            return cue.kind
    return "convention" if _STANDING.search(claim) and is_about_software(claim) else None


def _stands_alone(claim: str) -> bool:
    return (
        len(claim.replace("-", " ").split()) >= 3
        and not claim.endswith(("?", ":"))
        and not _ONE_OFF.search(claim)
        and not _LEANS_ON_CONTEXT.match(claim)
    )


def _without_opener(sentence: str) -> str:
    opener = _OPENER.match(sentence)
    return sentence[opener.end() :] if opener else sentence


def _with_reason(statement: Statement, following: str) -> Statement:
    joined = f"{statement.text} {following}"
    if _GIVES_REASON.match(following) and "?" not in following and len(joined) <= MAX_MEMORY_CHARS:
        return Statement(statement.kind, joined)
    return statement


def _root_causes(sentences: list[str]) -> Iterator[str]:
    for index, sentence in enumerate(sentences):
        if cue := _ROOT_CAUSE.match(sentence):
            # A label makes way for one of ours; a sentence that says it all stays whole.
            labelled = ":" in cue[0]
            rest = [sentence[cue.end() :] if labelled else sentence, *sentences[index + 1 :][:2]]
            text = _explanation([part for part in rest if part])
            if text and not _OWN_MISTAKE.search(text):
                yield f"Root cause of a bug: {text}" if labelled else text


def _explanation(sentences: list[str]) -> str | None:
    """The whole sentences that fit, if they name the code and say what was wrong with it."""
    text = ""
    for sentence in sentences:
        longer = f"{text} {sentence}".strip()
        if len(longer) > MAX_MEMORY_CHARS or not longer.endswith(".") or _MOVES_ON.match(sentence):
            break
        text = longer
    return text if names_code(text) and _STATES_A_FAULT.search(text) else None
