"""Which part of a "user" row a person typed, as far as its text can tell."""

import re
import unicodedata
from typing import NamedTuple

from yesterlog.events.ids import derived_id
from yesterlog.events.sources.wording import typed_text

_MOST_BLOCKS = 20
_LONG = 500
_TEMPLATE_EDGE = 80

_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]{0,60})(?:\s[^<>]{0,500})?>")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w-]{0,60})>\Z")
# What people call the blocks that they write or paste themselves.
_PERSONAL_TAG = re.compile(
    r"(?:.*[_-])?(?:content|text|code|errors?|logs?|output|trace|examples?|query|request|question)"
    r"|context|instructions?|rules?|tasks?|goal|notes?|constraints|requirements|spec|plan|data|file"
    r"|document|background|important|prompt|role|format|details|quote|div|p|pre|span|script|style"
)
_PREAMBLE = re.compile(r"\[[\w -]{1,40}[ _-]mode\].*?\n---+[ \t\r]*(?:\n|\Z)", re.DOTALL | re.I)
_NOTICE = re.compile(
    r"""(?:Tool\ loaded\.|Warmup|Continue\ from\ where\ you\ left\ off\.)\Z
    | Unknown\ (?:skill|slash\ command):\ \S+\Z
    | (?:\d+\ b|B)ackground\ (?:agents?|tasks?|commands?)\ [^\n]*\b(?:was|were)\ stopped\b
    | \[(?:SYSTEM\ [A-Z]+|BACKGROUND\ TASK|ALL\ BACKGROUND|SCHEDULED\ TASK|Scheduled\ task)
    | \[Image:\ (?:source|original) [^\n]*\]\Z | <<[\w-]+>>\Z
    | Another\ Claude\ session\ sent\ a\ message | The\ user\ just\ ran\ /
    | Your\ task\ is\ to\ create\ a\ detailed\ summary\ of\ the\ conversation
    | Continue\ if\ you\ have\ next\ steps | The\ following\ tool\ was\ executed\ by\ the\ user
    | The\ following\ is\ the\ Codex\ agent\ history | \#\#\ Code\ review\ guidelines:
    | Automation:\ [^\n]*\nAutomation\ ID:
    """,
    re.VERBOSE,
)
# After a notification, the client says where the rest of it is.
_POINTERS = re.compile(r"(?:[^\n:]{1,80}: (?:/|[A-Z]:\\|\S+\.output\b)[^\n]*+\s*+)++")
_PLAN = re.compile(r"Implement the following plan:\s*\n#|PLEASE IMPLEMENT THIS PLAN:")
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "
_ROLE = re.compile(r"(?:#[^\n]*\s+)?(?:You are (?:an?|the|\w+ing)|Your (?:task|job|role) is)\b")
_FOR_A_PARSER = re.compile(
    r"\b(?:respond|reply|return|output)\b[^\n.]{0,40}\b(?:JSON|XML)\b|\b(?:any|no) other text\b",
    re.IGNORECASE,
)


class Words(NamedTuple):
    typed: str
    added: str = ""
    """By a program. What the client itself adds to a prompt is in neither part."""


def split_words(text: str, *, is_plan: bool = False) -> Words:
    """`is_plan` if the row is flagged as an agent's plan that was handed back."""
    follows_notice, text = "-notification>" in text, typed_text(text)
    if follows_notice and _POINTERS.fullmatch(text):
        return Words("", text)
    if "<private" in text.lower():  # a cut could part a private span from its opening tag
        return Words("", text) if is_plan or _PLAN.match(text) else Words(text)
    if is_plan or _PLAN.match(text):
        plan, _, feedback = text.partition(_PLAN_FEEDBACK)
        return Words(feedback.strip(), plan)
    before: list[str] = []
    after: list[str] = []
    typed = text
    for _attempt in range(_MOST_BLOCKS):
        if end := _leading_block(typed):
            before.append(typed[:end].strip())
            typed = typed[end:].lstrip()
        elif start := _trailing_block(typed):
            after.insert(0, typed[start:].strip())
            typed = typed[:start].rstrip()
        else:
            break
    if not typed or _NOTICE.match(typed) or _PLAN.match(typed) or _is_banner(typed):
        return Words("", text)
    return Words(typed, "\n\n".join(before + after))


def is_programs_prompt(text: str, *, embedded: bool) -> bool:
    """Of the first prompt of a run with no terminal. `embedded` if it came through an SDK.

    People type into apps that are built on an SDK too, and run a client's own headless mode.
    """
    is_long = len(text) >= _LONG and "\n" in text
    if _ROLE.match(text):
        return embedded or is_long
    return is_long and bool(_FOR_A_PARSER.search(text[-_LONG:]))


def template_marks(text: str) -> list[str]:
    """Digests of a long prompt's two ends, one of which a template's uses have in common."""
    if len(text) < _LONG:
        return []
    ends = (text[:_TEMPLATE_EDGE], text[-_TEMPLATE_EDGE:])
    return [derived_id(re.sub(r"\d", "0", end)) for end in ends]


def _leading_block(text: str) -> int:
    """Where a plugin's block at the start ends; 0 if there is none."""
    if preamble := _PREAMBLE.match(text):
        return preamble.end()
    if not (tag := _OPENING_TAG.match(text)):
        return 0
    body, closing, rest = text[tag.end() :].partition(f"</{tag[1]}>")
    stands_alone = not rest.partition("\n")[0].strip() or rest.startswith("<")
    return len(text) - len(rest) if closing and stands_alone and _is_added(tag[1], body) else 0


def _trailing_block(text: str) -> int:
    """Where a plugin's block at the end starts; 0 if there is none."""
    if not (closing := _CLOSING_TAG.search(text[-70:])):
        return 0
    start = text.rfind(f"\n<{closing[1]}") + 1
    tag = _OPENING_TAG.match(text, start) if start else None
    if tag is None or tag[1] != closing[1]:
        return 0
    lead = text[:start].rstrip()
    is_pasted = lead.count("```") % 2 or lead.endswith((":", "："))
    return start if not is_pasted and _is_added(tag[1], text[tag.end() : -len(closing[0])]) else 0


def _is_added(tag: str, body: str) -> bool:
    if _PERSONAL_TAG.fullmatch(tag):
        return False
    is_prose = "<" not in body and body.rstrip().endswith((".", "!"))
    return "-" in tag or "_" in tag or tag.isupper() or is_prose


def _is_banner(text: str) -> bool:
    """A status line: a symbol, then a name and figures between bars."""
    first = text.partition("\n")[0]
    has_figures = re.search(r"\s[|│·•]\s[^|│·•]{0,40}\d", first) and "?" not in first
    # A person who pastes one goes on in words.
    return bool(has_figures) and all(
        unicodedata.category(line[0]) in ("So", "Sm") and not line[0].isascii()
        for line in text.splitlines()
        if line[:1].strip()
    )
