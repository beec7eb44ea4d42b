"""What a user says that will still matter in a later session."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from yesterlog.events.bodies.memories import MemoryKind
from yesterlog.processors.learning.cues.statement import (
    MAX_MEMORY_CHARS,
    REASON,
    Statement,
    pattern,
    stands_alone,
    without_opener,
)
from yesterlog.processors.learning.cues.vocabulary import is_about_software
from yesterlog.processors.learning.qualifiers import QUALIFIER
from yesterlog.processors.learning.sentences import own_paragraphs

_ASKS_TO_REMEMBER = pattern(
    r"""(?:(?:can|could|would|will) you (?:please )?(?=remember that)|I (?:want|need) you to )?
    (?:(?P<plain>remember(?: for (?:later|next time|the future))?(?: that |\s*:\s*)
    |(?:make a note|note for (?:later|next time|the future)|note to self|for future reference
    |for the record|memori[sz]e|(?:save|add) (?:this )?to (?:your )?memory)(?: that |[:,]\s*))
    |(?:remember|keep in mind|bear in mind|don't forget)
    (?!,? (?:when|how|what|where|why|who|if|me|that time)\b)(?: that|[:,])? )"""
)
_SCOPE = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|team)"
_STANDING = pattern(
    r"\b(?:from now on|going forward|from here on|in (?:the )?future,|as a rule|by convention)"
)
_PURPOSE = pattern(r" so (?:that|we|I|it) ")
_LEADING_SCOPE = pattern(rf"(?:{_SCOPE}|here|(?:when|before|after|for|in) [^,]{{3,60}}(?=,)),? ")
_HABITS = (
    "use(?! (?:the|a|an|our|this|that|these|them|it)\\b)|pin|deploy|install|lint|format|squash"
    "|rebase|vendor|indent|version|compile|bundle|mock|cache"
)
_LOOSE_HABITS = (
    "use|host|merge|target|run(?! into)|keep(?! \\w+ing\\b)"
    "|store|write|name|put|test|build|release|ship|require|support|follow|prefer|avoid"
    "|allow|log|manage|generate|publish|track|sign|tag|commit|push|call|serve|handle|rely"
)
_OFTEN = r"(?:(?:always|never|only|now|still|also|usually|no longer|don't|do not) )"
_ACTS = (
    "use|mock|commit|push|add|edit|touch|modify|change|run|call|import|write|put|log|merge|rebase"
    "|amend|install|upgrade|hard-?code|delete|include|create"
)


class _Cue(NamedTuple):
    kind: MemoryKind
    start: re.Pattern[str]
    everyday: bool = True
    """Small talk has this form too, so the sentence must also be about software."""


_DECIDED = r"""(?:'ve| have| has)? (?:also |just |finally )?(?:decided|agreed
    |chose|picked|settled on|went with|opted|standardi[sz]ed)\b"""
_FOR_THIS_TASK = r"(?:the )?(?:v?\d|main\b|master\b|\S+ (?:branch|worktree|folder|directory)\b)"
_TEAM_DECIDED = pattern(rf"(?:we|the team){_DECIDED}")
_USER_CUES = (
    _Cue("decision", pattern(rf"we (?:always )?(?:{_HABITS}) .*{REASON}"), everyday=False),
    _Cue("convention", pattern(rf"we {_OFTEN}?(?:{_HABITS}) (?!to\b)"), everyday=False),
    _Cue("decision", pattern(r"decision: "), everyday=False),
    _Cue("convention", pattern(r"(?:(?:new|house|team) )?(?:rule|convention): "), everyday=False),
    _Cue(
        "decision",
        pattern(
            rf"""(?:we|I|the team){_DECIDED}
            |we(?:'ve| have|'re| are)? (?:also |just |now )?(?:moved|switched|migrated|renamed
            |replaced|dropped|stopped using|upgraded|pinned|switching|moving|going with|sticking)\b
            |(?:let's|we'll|we will) (?:go with|stick (?:to|with)|standardi[sz]e on|switch to
            |migrate to|move to) (?!{_FOR_THIS_TASK})
            |\S+ (?:now )?replaces \S+(?: (?:in|for|as) .*)?$"""
        ),
    ),
    _Cue(
        "decision",
        pattern(
            rf"""(?:(?:let's|we'll|we will) (?:use|keep|pin|drop)|we(?:'re| are) (?:not )?using
            |we (?:can't|cannot|won't) (?:use|upgrade|update|move|switch|drop)) .*{REASON}"""
        ),
    ),
    _Cue("convention", pattern(r"(?:from now on|going forward),? (?!I\b|we\b)"), everyday=False),
    _Cue(
        "convention",
        pattern(
            rf"""(?:you (?:should|must) |I(?:'d like| want| need) you to )?
            (?:always|never)(?! mind) (?!\w+(?:ed|ing)\b)
            |(?:we|you) (?:should|must)(?: always| never| not|n't) |don't ever\s
            |stop (?:using|adding|writing|putting|committing)\s
            |we(?:'re| are) (?:not|no longer) using\s
            |(?:use|keep|put|write|name) .*{_SCOPE}
            |no (?:\S+ ){{1,4}}(?:should|must|may) (?:ever )?(?!have been)
            |(?:\w+ )?(?:messages|migrations|names|commits|prs|branches|functions|endpoints)
            (?: should| must)\s
            |we (?:always|never|no longer)\s
            |we {_OFTEN}?(?:{_LOOSE_HABITS})\s(?!.*\b(?:recently|ago)\b)
            |make sure (?:to |you )always\s
            |(?:only use|prefer) |use [^,]{{1,60}}(?:,? not|,? never| instead of| rather than)\s
            |(?:don't|do not) use .*(?:[,;—–] ?use | instead\b)
            |(?:don't|do not|avoid) .*(?:{REASON}|{_SCOPE}|\b(?:anymore|ever again|by hand)\b)
            |our (?:convention|policy|rule|standard|style) is\s
            |(?:this|our) (?:repo|repository|project|codebase|team) (?:uses|requires|targets)\s
            |(?:the |our )?(?:\w+ )?(?:tests|builds?|ci) (?:needs?|requires?) (?!to |more |fixing)
            |(?:all|every) [^,]{{3,50}} (?:must|ha(?:ve|s) to) (?!(?:still )?pass)
            |[^,]{{3,50}} (?:must|should) (?:always|never) """
        ),
    ),
    _Cue(
        "preference",
        pattern(
            r"""I (?:(?:really|strongly|generally|usually|always|much) )?
            (?:prefer|hate it when you|(?:don't )?like it when you) |I (?:always|never) want\s
            |my preference is |I(?:'d| would) rather (?!not )"""
        ),
    ),
    _Cue(
        "fact",
        pattern(
            r"""(?:the|our|this) [\w -]{2,30} (?:(?:is|are) now:?(?! \w+ing\b| broken| green
            | red| done| fixed)|(?:has been|was) (?:renamed|moved)
            |stays|lives? (?:in|at|under)|runs? (?:on|with)(?! my)) """
        ),
    ),
)
# Beside a task these limit that task; said alone, they correct the agent.
_PROHIBITION = pattern(rf"(?:don't|do not) (?:{_ACTS}) ")
_REQUEST = pattern(r"[,;]?\s+(?:(?:so|and|but) )?(?:(?:can|could|would) you|please) .*")
_CORRECTS = pattern(
    r"""(?:(?:ok(?:ay)?|oh|hmm+|but|please)[\s,.]+)?(?:no\b(?! (?:problem|worries|thanks))|nope|nah
    |wrong|that's (?:wrong|not)|actually|wait\b(?! (?:for|until))|stop\b|don't|do not|instead|sorry,
    |not (?:that|like)|I (?:said|meant|told you)|change (?:in|of) plans?
    |(?:can you )?(?:revert|undo))"""
)
_GIVES_REASON = pattern(r"(?:because|otherwise|it|they|that way|the reason|instead)\b")


def user_statements(text: str, *, at_work: bool = False) -> Iterator[Statement]:
    """What the user asked to have remembered, and their rules, corrections and decisions.

    `at_work` is in a coding session, where what "we decided" is about the project in any words.
    """
    lines = own_paragraphs(text)
    alone = sum(map(len, lines)) <= 2 and len(text) < MAX_MEMORY_CHARS
    for sentences in lines:
        for sentence, following in zip(sentences, [*sentences[1:], ""], strict=True):
            if len(sentence) > MAX_MEMORY_CHARS:
                continue
            corrects = alone and (sentence == lines[0][0] or is_correction(text))
            said = without_opener(sentence)
            if statement := _user_statement(said, corrects=corrects, at_work=at_work):
                yield _with_reason(statement, following)


def tells_of_a_decision(text: str) -> bool:
    """Whether `at_work` can matter, which spares most turns a look at their session's past."""
    return bool(_TEAM_DECIDED.search(text))


def is_correction(text: str) -> bool:
    """Whether a user's turn opens by turning the agent away from what it was doing."""
    return bool(_CORRECTS.match(text.lstrip()))


def _user_statement(sentence: str, *, corrects: bool, at_work: bool) -> Statement | None:
    if asked := _ASKS_TO_REMEMBER.match(sentence):
        claim = sentence[asked.end() :]
        if claim.endswith("?") and not sentence.lower().startswith(("can", "could", "w")):
            return None
        claim = claim.rstrip("?")
        if len(claim.split()) < 2 or claim.endswith((":", ",")):
            return None
        if asked["plain"] or (is_about_software(claim) and stands_alone(claim)):
            errand = claim.lower().startswith("to ")
            if not errand:
                return Statement(_kind(claim) or "fact", claim)
            if re.search(r"(?i)\b(?:always|never|every|before|after|whenever)\b", claim):
                return Statement("convention", claim[3:])
        return None
    prohibits = corrects and _PROHIBITION.match(sentence) and is_about_software(sentence)
    kind = _kind(sentence) or ("convention" if prohibits else None)
    if kind is None and at_work and _TEAM_DECIDED.match(sentence):
        kind = "decision"
    if kind is None:
        return None
    request = None if _STANDING.match(sentence) else _REQUEST.search(sentence)
    claim = (
        sentence[: request.start()] if request and not QUALIFIER.search(request[0]) else sentence
    )
    return Statement(kind, claim) if stands_alone(claim) else None


def _kind(claim: str) -> MemoryKind | None:
    scope = _LEADING_SCOPE.match(claim)
    for cue in _USER_CUES:
        matches = cue.start.match(claim) or (scope and cue.start.match(claim, scope.end()))
        if matches and (not cue.everyday or is_about_software(claim)):
            return cue.kind
    # In "add tests so that we notice going forward", only the purpose lasts.
    stands = _STANDING.search(_PURPOSE.split(claim)[0])
    return "convention" if stands and is_about_software(claim) else None


def _with_reason(statement: Statement, following: str) -> Statement:
    joined = f"{statement.text} {following}"
    offers_another = _PROHIBITION.match(statement.text) and following.lower().startswith("use ")
    belongs = offers_another or _GIVES_REASON.match(following)
    if belongs and "?" not in following and len(joined) <= MAX_MEMORY_CHARS:
        return Statement(statement.kind, joined)
    return statement
