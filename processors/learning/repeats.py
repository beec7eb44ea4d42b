"""What the user keeps asking for, in one session after another."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import filterfalse
from typing import NamedTuple

import apsw
import msgspec

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.clock import from_micros, to_micros
from yesterlog.events.log.store import Log
from yesterlog.processors.learning.lessons.known import KnownLessons
from yesterlog.processors.learning.lessons.selection import Turn, is_usable, user_turns
from yesterlog.processors.learning.resemblance import topic_terms
from yesterlog.projections.episodic.requests import plan_title, says_what_for

_LONGEST_TURN = 600
_FEWEST_TERMS = 3
_PLAINLY = 0.6
_TURNS_READ = 3000
_GO_AHEAD = topic_terms("yes yeah ok okay sure please thanks go ahead proceed continue lets let")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_OUTPUT = re.compile(r"(?<!\S)/\w+/\S+/|^\s*[✖✗×✓✔\[]")
_PASTED = re.compile(r"(?s)```.*?(?:```|\Z)|\[(?:Image|Pasted)[^\]\n]*\]|https?://\S+|@\S+")
_FORBIDDEN = re.compile(
    r"(?:\b(?:(?:do|must|should) ?n[o'’]?t(?! forget)|never|no need|stop|avoid)\b|不要|别|別)"
    r"((?:(?!\b(?:but|instead|just)\b|\.\.| - )[^,;，；])*)",
    re.IGNORECASE,
)
_NOT = "¬"


class Request(NamedTuple):
    """A sentence of the user's."""

    turn: Turn
    text: str
    terms: frozenset[str]
    """Marked where they are forbidden, so that a request never repeats its opposite."""


class RepeatedRequest(msgspec.Struct, frozen=True):
    text: str
    """One of its wordings."""
    sessions: tuple[str, ...]
    steps: tuple[str, ...]
    at: datetime
    """When it was last asked."""


class Requests:
    """Keep one between calls: it reads each turn from the log only once."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._read: dict[str, list[Request]] = {}

    def repeated_by(
        self,
        prompt: str,
        episodic: apsw.Connection,
        projects: Collection[str],
        session: str | None,
        *,
        as_of: datetime | None = None,
    ) -> list[Request]:
        """What the prompt plainly repeats from other sessions' earlier turns, the oldest first."""
        if not (asked := [terms for _, terms in _sentences(prompt)]):
            return []
        found = {
            request.turn: request
            for request in self._all(episodic, projects, as_of)
            if request.turn.session != session
            and any(_is_alike(terms, request.terms) for terms in asked)
        }
        return list(found.values())

    def most_repeated(
        self, episodic: apsw.Connection, projects: Collection[str], known: KnownLessons, limit: int
    ) -> list[RepeatedRequest]:
        """Those of two sessions or more that no lesson covers, the most widespread first."""
        requests = self._all(episodic, projects, None)
        lessons = [topic_terms(entry.text or "") for entry in (*known.live, *known.dismissed)]
        listed: list[RepeatedRequest] = []
        taken: set[Request] = set()
        for centre, alike in sorted(_neighbours(requests), key=lambda g: -len(_sessions(g[1]))):
            group = [request for request in alike if request not in taken]
            if centre in taken or len(_sessions(group)) < 2:
                continue
            taken.update(group)
            steps = tuple(dict.fromkeys(request.turn.id for request in group))
            topic = {term.removeprefix(_NOT) for term in centre.terms}
            is_learned = 2 * len(known.cited_steps & set(steps)) >= len(steps) or any(
                len(topic & lesson) >= 0.8 * len(topic) for lesson in lessons
            )
            # The other sentences of the same turns would only say it again.
            if not is_learned and not any(set(steps) <= set(each.steps) for each in listed):
                at = from_micros(group[-1].turn.at)
                listed.append(RepeatedRequest(centre.text, _sessions(group), steps, at))
        return sorted(listed, key=lambda each: (len(each.sessions), each.at), reverse=True)[:limit]

    def _all(
        self, episodic: apsw.Connection, projects: Collection[str], as_of: datetime | None
    ) -> list[Request]:
        until = to_micros(as_of) if as_of else 2**62
        turns = [turn for turn in user_turns(episodic, projects) if turn.at < until][-_TURNS_READ:]
        unread = {turn.position: turn for turn in turns if turn.id not in self._read}
        for position, event in self._log.by_positions(unread).items():
            turn, step = unread[position], event.read(Step) if is_usable(event) else None
            text = step.text if step and not step.question else ""  # an answer was asked for
            self._read[turn.id] = [Request(turn, *sentence) for sentence in _sentences(text)]
        return [request for turn in turns for request in self._read.get(turn.id, ())]


def _sentences(prompt: str) -> Iterator[tuple[str, frozenset[str]]]:
    """A long prompt is a task or a template, and a slash command has been written down already."""
    if len(prompt) > _LONGEST_TURN or prompt.lstrip().startswith(("/", "$")) or plan_title(prompt):
        return
    for sentence in filterfalse(_OUTPUT.search, _SENTENCE_END.split(_PASTED.sub("", prompt))):
        terms = _terms(sentence)
        if len(terms) >= _FEWEST_TERMS and says_what_for(sentence):
            yield " ".join(sentence.split()).strip("-\\ "), terms


def _terms(text: str) -> frozenset[str]:
    forbidden = topic_terms(" ".join(_FORBIDDEN.findall(text)))
    terms = (term for term in topic_terms(text) - _GO_AHEAD if not term.isdecimal())
    return frozenset(_NOT + term if term in forbidden else term for term in terms)


def _is_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    shared = len(one & other)
    return shared >= _FEWEST_TERMS and shared**2 >= _PLAINLY**2 * len(one) * len(other)


def _neighbours(requests: list[Request]) -> Iterator[tuple[Request, list[Request]]]:
    holders: dict[str, list[int]] = defaultdict(list)
    for index, request in enumerate(requests):
        for term in request.terms:
            holders[term].append(index)
    for request in requests:
        # What shares three terms shares one besides the two commonest.
        rarer = sorted(request.terms, key=lambda term: len(holders[term]))[: 1 - _FEWEST_TERMS]
        near = (requests[i] for i in sorted({i for term in rarer for i in holders[term]}))
        yield request, [other for other in near if _is_alike(request.terms, other.terms)]


def _sessions(requests: list[Request]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(request.turn.session or "" for request in requests))
