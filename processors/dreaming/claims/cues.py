"""Splits a note into clauses, and takes out the phrases that say how to read each of them."""

import re
from typing import NamedTuple

from yesterlog.processors.dreaming.claims.tokens import DATE, WEEKDAYS

# Beyond these a note is prose rather than a claim. They also bound the cost of reading one.
MOST_SENTENCES = 8
LONGEST_SENTENCE = 320


class Clause(NamedTuple):
    text: str  # what is left once the phrases below are taken out
    former: str  # the value that it gives up: "instead of X", "(was X)"
    aside: str  # a reason or remark, which is no part of the claim
    changed: bool  # "now", "as of Monday"
    dated: bool  # "yesterday", "in March"


def _pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern that is written over several lines."""
    return re.compile(re.sub(r"\n\s*", "", source), re.IGNORECASE)


TENTATIVE = _pattern(
    r"""\?(?:\s|$)|\b(?:maybe|perhaps|might|could|would|probably|possibly|consider(?:ing|ed)?|
    propos(?:al|e[sd]?|ing)|suggest(?:s|ed|ion|ing)?|think(?:s|ing)?|wonder(?:s|ing)?|idea|todo|
    plan(?:s|ned|ning)? (?:is )?(?:to|on|for next)|(?:is|are) planned|evaluating|exploring|
    investigating|experiment(?:ing|ed)|trial(?:l?ing|l?ed)|tried|trying|prototyp(?:ed|ing)|spike|
    hop(?:e|es|ing)|wish|wants? to|intends? to|someday|eventually|one day|at some point|soon|
    next (?:week|month|quarter|year|sprint)|what if|whether|not sure|unconfirmed|rumou?r|
    apparently|reportedly|discuss(?:ed|ing)|debat(?:ed|ing)|looking (?:at|into)|
    on the roadmap|
    decided (?:against|not)|(?:was|were|got) (?:rejected|declined|abandoned|shelved)|asked|
    (?:should|will|may|going to|need to) (?:be )?
    (?:move|switch|migrat|replac|chang|upgrad|drop|rais|bump|increas|lower|remov)\w*|
    by 20\d\d|for example|e\.g|hypothetically|in theory|suppose|imagine)\b|
    ^(?:if |plan:|option\b|rfc:|draft:|
    (?:is|are|does|did|can|should|shall|why|how) (?!not\b)|
    do (?:we|you|i) )"""
)
ADDITIVE = _pattern(
    r"""\b(?:also|as well|additional(?:ly)?|in addition|alongside|another|besides|on top of|
    a second|not (?:\w+ )?(?:only|just)|fallback|alternative(?:ly)?|extra)\b|
    \b(?:too|either)\s*(?:[.,;!]|now\b|$)"""
)
TEMPORARY = _pattern(
    r"""\b(?:temporar(?:y|ily)|for (?:today|this (?:one|run|task|session|pr))|
    (?:just|only) (?:for )?(?:today|this)|(?:today|this week) only|this (?:time|once)|one-off|
    sometimes|occasionally|except|unless|until)\b"""
)
FORMERLY = _pattern(
    r"""(?<!is )(?<!are )(?<!be )\bused to\b|^(?:previously|originally|formerly|back in|
    historically|before that)\b"""
)

_WHEN = rf"""(?:today|yesterday|now|{WEEKDAYS}|{DATE}|20\d\d|v?\d+\.[\d.]*\d|v\d+|
    (?:version|release|sprint) [\d.]*\d|(?:this|last) (?:morning|night|week|month|quarter|year|
    sprint|release|spring|summer|autumn|fall|winter|{WEEKDAYS}))"""
_CHANGE = _pattern(
    rf"""\b(?:(?:as of|as from|since|starting(?: from| with| in| on)?|effective)[ ]
    (?:{_WHEN}|immediately)|
    from (?:now|today|here|{WEEKDAYS}) on(?:wards?)?|from (?:today|this (?:week|sprint|month))|
    going forward|these days|nowadays|(?:right |for )?now|any ?more|any longer|henceforth|
    actually|after all|(?:it )?turns out(?: that)?|recently|finally|officially|again|
    (?:after|since|following) (?:the|a|our|last) (?:\w+ )?(?:outage|incident|audit|reorg|retro|
    rewrite|move|upgrade|refactor|redesign|switch|migration)(?=,|$)|instead(?! of))\b(?!\()"""
)
_PAST = _pattern(
    rf"""\b(?:yesterday|earlier today|this (?:morning|week|sprint)|today|\w+ \w+ ago|
    (?<!the )last (?:night|week|month|quarter|year|sprint|{WEEKDAYS}))\b(?!')"""
)
_LABEL = _pattern(
    r"""^\W*?(?:(?P<change>updated?|correction|edit|changed?|change of plans?|
    new (?:rule|policy|convention|process|plan)|scratch that|never mind|oops|sorry|no|wait|
    no wait|
    my mistake|i was wrong|heads[ -]up)|note|fyi|psa|btw|reminder|remember|important|rule|decision|
    decided|convention|preference|fact|policy|ok|okay|so|well|also|hey|nb)\s*(?:[:,.!]|\s[-–—])\s+"""
)
_CHATTER = _pattern(r"\b(?:fyi|btw|by the way|for the record|just so you know|tbh|lol)\b")
_PREAMBLE = _pattern(
    r"""^(?:please |always |let's |(?:we|i) (?:have )?(?:decided|agreed) (?:to|that) |
    (?:make sure|be sure|ensure|remember|note|do not forget|never forget)(?: to| that| you)? )+"""
)
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bInc)(?<!\bvs)[.!?] +|(?<=\bCI|\bUI|\bDB|\bGo)\. +"
    r"|; +|\n| [-–—]{1,2} |—|,? but (?!not )"
)
_ASIDE = _pattern(
    r"""(?:,? (?:because|since|so that|due to|thanks to|owing to|in order to|otherwise|
    to (?:avoid|save|reduce|prevent|cut|keep|speed|match|make|improve|stop|fix|get|simplify))|
    , (?:so|which|as|per)) .*"""
)
_FORMER = _pattern(
    r"""(?:\(|,? )(?:instead of|rather than|in place of|as opposed to|replacing|taking over from|
    succeeding|and not|but not) ([^,()]+?)(?:\)|$|(?=,| (?:for|when|in|on|to) ))|
    (?:\(|, )(?:not|never|no longer|no more|(?:it )?was|previously|formerly|(?:up|down) from)[ ]
    ([^,()]+)\)?|^(?:instead of|rather than|no more) ([^,]+),"""
)
_BRACKETS = re.compile(r" \(([^()]*)\)")
# Other ways to say a thing, each with the plain form that the parser knows.
_PLAIN_FORMS = [
    (_pattern(source), plain)
    for source, plain in {
        r"""^(before|after|for|in|on|when|during) ([^,]+),[ ]
        (?:always |please |make sure (?:to|you) )?(.+)""": r"\3 \1 \2",
        r"^(?:never|do not|no(?= \w+ing )) (.+?) (?:without|before) (.+?)(?: first)?$": (
            r"we \2 before \1"
        ),
        r"^(.+?)(?: first)?,? (?:and )?then (.+)": r"\1 before \2",
        r"^(?:you|we) (?:need|have) to ": "we ",
        r"\bnot have to\b": "not need to",
        r"(?<!\S)(\S+) ?(?:->|→) ?(?=\S+$)": r"changed from \1 to ",
        r"\bgot (?=\w+ed\b)": "was ",
        r"""\b(?:(?:went|(?:has |have )?gone|goes|is|are) (?:up|down)|dropped|jumped|rose|fell)[ ]
        (?=(?:to|from) [$€£]?\d)""": "changed ",
        r"\b(?:ported(?=.* from )|transitioned)\b(?=.* to )": "moved",
        r"\b(?:was|were|(?:has|have) been) re(licensed|hosted|implemented)\b": r"is now \1",
        r"^we (?:have )?made (the .+) (\w+)$": r"\1 is now \2",
        r"^(\w+) is the new (.+)": r"\1 is now the \2",
        r"\bworks? at\b": "is based at",
        rf"\b(?:pushed|put|brought)(?: back| out| forward)? (?=to (?:\d|{_WHEN}))": "moved ",
        r"\b(?:finished|completed) (?:migrating|moving|the (?:move|migration)(?: of)?)": "moved",
        r"\b(?:moved|migrated|switched) (?:off(?: of)?|away from) (?!.* to )": "dropped ",
        r"\b(?:ripped out|got rid of|gave up on|phased out|shut down|took down)\b": "removed",
        r"^(?:export|set) (?=\w+ ?= ?\S+$)": "",
        r"\b(stored|kept|saved|cached) locally\b": r"\1 on disk",
        r"\bmust have\b": "need",
        r"\b(?:left|ditched|traded) (\S+) for\b": r"replaced \1 with",
        r"\b(?:have |has )?(?:stop(?:ped)?|quit) (?=\w+ing\b)": "no longer ",
        r"\b(?:switch(?:ed)?) (?=o(?:n|ff)\b)": "turned ",
        r"^(?:we |i )?use (.+?) to (\w+) (.+)": r"we \2 \3 with \1",
        r"^(?:we |i )?use (.+?) as (?:the|our|my) (.+)": r"the \2 is \1",
        r"^(.+?) (?:is|are) used (for .+)": r"we use \1 \2",
        r"""^(.+?) (?:is|are) (?:called|named)[ ]
        (?!(?:by|from|on|in|at|with|when|after|before|for|every)\b)""": (r"\1 name is "),
        r"^(\w+(?: \w+)?) is oncall\b(.*)": r"the oncall\2 is \1",
        r"^(\w+) (?:has taken|took|takes|is taking) over as (?:the )?(.+?)( from \w+)?$": (
            r"the new \2 is \1"
        ),
    }.items()
]


def clauses(note: str) -> list[Clause]:
    """Split a normalised note. A label such as "Update:" bears on all of it."""
    changed = False
    for _ in range(3):
        if label := _LABEL.match(note):
            changed, note = changed or bool(label["change"]), note[label.end() :]
    parts = (" ".join(part.split()).rstrip(".!") for part in _SENTENCE_END.split(note))
    sentences = [part for part in parts if part]
    if len(sentences) > MOST_SENTENCES or any(len(part) > LONGEST_SENTENCE for part in sentences):
        return []
    return [_clause(sentence, changed) for sentence in sentences]


def _clause(text: str, changed: bool) -> Clause:
    text, cues = _CHANGE.subn("", _CHATTER.sub("", text).replace(" now that ", " now, since "))
    text, dates = _PAST.subn("", text)
    text = _PREAMBLE.sub("", " ".join(text.split()).strip(", "))
    former = " ".join("".join(groups) for groups in _FORMER.findall(_ASIDE.sub("", text)))
    text = _FORMER.sub("", text)
    asides = _ASIDE.findall(text)
    text = _ASIDE.sub("", text)
    # Brackets in the middle of a clause narrow its subject; at its end they hold a remark.
    if (remark := _BRACKETS.search(text)) and remark.end() == len(text):
        asides, text = [*asides, remark[1]], text[: remark.start()]
    for pattern, plain in _PLAIN_FORMS:
        text = pattern.sub(plain, text)
    text, implied = _CHANGE.subn("", text)  # A plain form may have put in a "now".
    return Clause(text, former, " ".join(asides), changed or cues + implied > 0, dates > 0)
