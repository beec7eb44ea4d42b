"""What a prompt asks for: new work, or more of the work at hand.

The wording that this knows is English. Other languages are judged by length and by questions.
"""

import re

_READ_CHARS = 2000
_ANSWER_WORDS = 14


def _pattern(source: str) -> re.Pattern[str]:
    """Line breaks are layout, and spaces count."""
    return re.compile(re.sub(r"\n *", "", source), re.IGNORECASE)


_HANDED_BACK = _pattern(
    r"""(?:(?P<title>[^\n]{1,200})\n\s*(?=implement the plan as specified)|please )?
    implement (?:the following plan|this plan(?=:)|the plan as specified[^\n]*):?\s*"""
)
_HEADING = re.compile(r"^#{1,3} +(.+)", re.MULTILINE)
_SLASH_COMMAND = re.compile(r"/([\w:-]+)(?:\s+--?[\w=-]+)*(?:\s+|$)")
# A character of a script without spaces is about half a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
_COURTESY = _pattern(
    r"""(?:(?:hi|hello|hey)(?: there| claude| codex)?|good (?:morning|afternoon|evening)
    |ok(?:ay)?|alright|all right|thanks?(?: you)?(?: a lot| so much| very much)?|thx|great|good
    |nice|cool|perfect|awesome|excellent|(?:that |it |this )?(?:looks|sounds) (?:good|great|fine)
    (?: to me)?|lgtm|(?:that|it) work(?:s|ed)(?: now)?|i(?: a|')m good|all good|got it|hmm+|oh|so
    |please|let'?s|(?:can|could|would) you|go ahead and|just|and|then)\b[\s,.!:;-]*"""
)
_NEW_TOPIC = _pattern(
    r"""\b(?:(?:new|next|another|different|separate|unrelated) (?:task|topic|thing|question|issue
    |feature|request)|one more thing|moving on|unrelated:|separately,)"""
)
_REPLY = _pattern(
    r"""(?:yes|yeah?|yep|yup|sure|no|nope|nah|agreed?|approved|exactly|wrong|actually
    |(?:stop|wait|correct)(?= ?(?:$|[,.!]))|sorry|oops|instead|rather|but|or|not|don't|do not
    |never ?mind|i (?:said|meant|told you)|why did(?:n't)? you
    |you (?:forgot|missed|broke|didn't|did not|should|crashed|were)
    |(?:that|they)(?:'s|'re|s)?|it(?:'s|s)?(?! would|'d| time)
    |(?:option|approach) \w|\d|[a-d](?=[,.)]))(?![\w-])"""
)
_FEEDBACK = _pattern(
    r"""\b(?:still|instead|same (?:error|problem|issue|result)|(?:try|run|check|test) (?:\w+ )?again
    |(?:all|any) of the above|your (?:change|fix|edit|plan|suggestion|recommendation)s?
    |you just)\b"""
)
_GOES_ON = _pattern(
    r"""(?:continue|proceed|carry on|go (?:ahead|on|with|for)|keep going|resume|retry|finish up
    |(?:revert|undo|roll back)(?! (?:the )?(?:commit|pr)\b)
    |(?:re-?)?run (?:all )?(?:the )?(?:tests?|linter|build|checks|option)
    |(?:\w+ ){1,2}(?:it(?! possible| so| easier)|them|both)
    |(?:\w+ ){1,2}(?:that|this|these|those|all)
    (?= ?(?:$|[,.!?])| (?:too|now|as|to|in|and|please|for|with)\b)
    |\w+ (?:all )?(?:the|that|this|these|those)
    \ (?:plan|recommendations?|suggestions?|findings|above))\b"""
)
_DELIVERS = _pattern(
    r"""(?:(?:now|also|i|i've|i have|we) )?(?:git )?(?:(?:commit(?:ted)?|push(?:ed)?|merged?|amend
    |squash|rebase|ship|stage)(?= ?(?:$|[,.!?&])| (?:it|th(?:is|at|em|ese|ose)|all|every\w+|and|to
    |with|into|now|please|changes
    |(?:the|your|my) (?:\w+ )?(?:changes?|pr|pull|branch|fix|work|code))\b)|what(?:'s| is)? next\b
    |(?:(?:create|open|raise|make|submit|update) (?:an?|the) (?:\w+ )?)?(?:pr|pull request)\b
    |(?:create|make) an? (?:\w+ )?(?:commit|branch)\b)"""
)
_ASKS_FOR_WORK = _pattern(
    r"""(?:now|next|also|add|build|create|implement|write|make|fix|refactor|rename|remove|delete
    |update|upgrade|change|move|migrate|investigate|explain|document|optimi[sz]e|set up|bump|speed
    |i (?:want|need|would like)|we (?:need|should)|what|why|how|where|which|who|when)\b"""
)
_YES = re.compile(r"^(?:yes|yeah|sure)\b[\s,.!]*", re.IGNORECASE)
_QUESTION_AT_THE_END = re.compile(r"[?？][^?？]{0,200}$")


def plan_title(text: str) -> str | None:
    """The title, if the text is an agent's plan that was handed back to be carried out."""
    text = text[:_READ_CHARS].lstrip()
    if not (opening := _HANDED_BACK.match(text)):
        return None
    plan = "" if "as specified" in opening[0] else text[opening.end() :]
    heading = _HEADING.search(plan)
    title = opening["title"] or (heading[1] if heading else plan.partition("\n")[0])
    return re.sub(r"^Plan: *", "", title.strip()) or None


def request_of(text: str) -> str:
    """What a prompt asks for, on one line: a plan's title, a slash command's words, or itself."""
    text = text[:_READ_CHARS].strip()
    command = _SLASH_COMMAND.match(text)
    if command and _words(text[command.end() :]) > 3:
        text = text[command.end() :]
    return plan_title(text) or " ".join(text.split())


def says_what_for(text: str) -> bool:
    """Whether it tells what the work is, as a greeting, "continue" or a bare command does not."""
    if plan_title(text):
        return True
    if _SLASH_COMMAND.match(text := text[:_READ_CHARS].strip()):
        return _words(_SLASH_COMMAND.sub("", text, count=1)) > 1
    gist = _gist(text)
    return _words(gist) > 1 and not (_words(gist) < 5 and _refers_back(gist))


def carries_on(text: str, reply: str) -> bool:
    """Whether a prompt goes on with the work at hand. `reply` is what the agent had just said."""
    gist = _gist(text)
    words, opening = _words(gist), gist[:80]
    if _NEW_TOPIC.search(opening) and words > 3:
        return False
    if _refers_back(gist):
        return True
    if _ASKS_FOR_WORK.match(gist) and words > 1:
        return False
    was_asked = _QUESTION_AT_THE_END.search(reply[-400:]) and not gist.endswith(("?", "？"))
    return words <= (_ANSWER_WORDS if was_asked else 3) or bool(_FEEDBACK.search(opening))


def only_wraps_up(text: str) -> bool:
    """Whether it asks to have the work committed, pushed or merged."""
    return bool(_DELIVERS.match(_gist(_YES.sub("", _gist(text)))))


def is_courtesy(text: str) -> bool:
    return not _gist(text)


def _refers_back(gist: str) -> bool:
    return any(pattern.match(gist) for pattern in (_REPLY, _GOES_ON, _DELIVERS))


def _gist(text: str) -> str:
    """The prompt from where its courtesies end. A slash command counts as its name."""
    text = " ".join(text[:_READ_CHARS].replace("’", "'").split())
    if command := _SLASH_COMMAND.match(text):
        text = f"{command[1]} {text[command.end() :]}".strip()
    start = 0
    while courtesy := _COURTESY.match(text, start):
        start = courtesy.end()
    return text[start:]


def _words(text: str) -> int:
    return len(_WORD.findall(text))
