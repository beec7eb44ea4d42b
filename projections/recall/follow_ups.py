"""Finds the newer memories that follow up on an older one, in whatever words.

"The freeze is over" must come before "There is a freeze, so add no migrations", although a question
has the older note's words. Nothing is retired here, so the test is looser than a dream's.
"""

import re
from collections.abc import Iterable

from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.projections.ledger.candidates import RelatedMemories
from yesterlog.projections.ledger.claims import read
from yesterlog.projections.ledger.view import View
from yesterlog.projections.lexical.terms import terms
from yesterlog.projections.recall.stop_words import STOP_WORDS

_LONGEST = 160  # A longer note shares words with many, and is seldom a mere follow-up.
_STATE_ENDS = re.compile(
    r"""(?:[^:]+:\ )?(?P<subject>.+?)\ (?:
        (?:(?:is|are|was|were|has|have|been|got|now|finally|all)\ )+
        (?:over|back|up|done|gone|open|fixed|resolved|lifted|finished|completed?|cancell?ed|off)
        |(?:has\ |have\ )?(?:ended|lifted|finished|expired|recovered|returned|reopened|resumed)
        |(?:is|are|works?|pass(?:es)?|runs?)\b[^,;]*\bagain
    )\b
    |we\ (?:have\ )?(?:lifted|ended|fixed|resolved|finished|cancell?ed)\ (?P<object>[^,;]+)""",
    re.IGNORECASE | re.VERBOSE,
)
_SECOND_THOUGHT = re.compile(
    r"\b(?:stop|no need|no more|go ahead|feel free|changed my mind|from here on|in future"
    r"|you (?:can|may)|(?:can|may) \w+ .*again)\b",
    re.IGNORECASE,
)
_WISH = re.compile(r"\bI(?:'d| would)? (?:prefer|like|want|rather)\b", re.IGNORECASE)
# These say how something is wished for or when, and not what it is.
_NO_SUBJECT = frozenset(
    terms(
        " ".join(STOP_WORDS)
        + """ always never every now today yesterday forward going longer anymore actually instead
        want prefer like rather use keep make give go ahead feel free need stop changed mind future
        without first again"""
    )
)


def follow_ups(view: View, ids: Iterable[str]) -> dict[str, list[str]]:
    """For each of these memories, the current ones that follow up on it."""
    found = {}
    for older in view.by_ids(ids).values():
        near = RelatedMemories(view.db, view.transitions.keys(older.project)).of(older)
        found[older.id] = [
            newer.id
            for newer in view.select(f"position {IN_LIST}", as_list(near))
            if newer.status == "current" and newer.at > older.at
            if follows_up(older.text or "", newer.text or "")
        ]
    return found


def follows_up(older: str, newer: str) -> bool:
    """Whether the newer note ends the older one's state, or changes something on its subject."""
    old, new = read(older), read(newer)
    if old is None or new is None or len(newer) > _LONGEST:
        return False
    about, now_about = _subject(older), _subject(newer)
    ending = _STATE_ENDS.match(newer)
    if ending and (state := _subject(ending["subject"] or ending["object"])):
        return state <= about  # all of it: the end of one freeze says nothing of another
    shared = len(about & now_about)
    if not (new.changed or _SECOND_THOUGHT.search(newer)):
        rivals = old.negated != new.negated or (_WISH.search(older) and _WISH.search(newer))
        return bool(rivals) and shared >= 2 and 2 * shared >= len(now_about)
    if not {word.key for word in new.subject if word.sort != "link"} <= set(old.keys):
        return False
    return shared > 0 and 3 * shared >= len(now_about)


def _subject(text: str) -> set[str]:
    return set(terms(text)) - _NO_SUBJECT
