"""Searching steps and memories."""

import dataclasses
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import datetime
from typing import TYPE_CHECKING, Literal

import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.checkouts import checked_scope
from yesterlog.events.admission.admit import repair_unicode
from yesterlog.events.clock import in_local_zone, require_aware
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import PERSONAL
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.live_projections import VECTOR
from yesterlog.projections.recall.filters import Filters, as_names, require_count
from yesterlog.projections.recall.results import Facets, Recall

if TYPE_CHECKING:
    from yesterlog.projections.recall.scope import Scope

Names = str | Iterable[str] | None

_LONGEST_IDENTIFIER = 200
# A name with a joint, a hump or a digit, such as a symbol, a path, an error code or a hash.
_CODE = re.compile(r"\w[_./:]+\w|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z]", re.ASCII)


def recall(
    home: Home,
    query: str,
    *,
    project: ProjectRef = None,
    k: int = 10,
    by: Literal["step", "session"] | None = "step",
    as_of: datetime | None = None,
    known_at: datetime | None = None,
    now: datetime | None = None,
    budget: int | None = None,
    include_private: bool = False,
    all_projects: bool = False,
    session: str | None = None,
    agent: str | None = None,
    author: str | None = None,
    branch: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    kinds: Names = None,
    tags: Names = None,
    explain: bool = False,
) -> Recall:
    """The steps and current memories that best answer the query; none if nothing is known.

    `as_of` hides what happened later, and `known_at` what was recorded later. `now` anchors
    recency and the query's dates, in its own time zone. `budget` caps the tokens of all the
    hits' texts. A hit must be of one of `kinds`, and bear all of `tags`.
    """
    from yesterlog.projections.recall.ranker import default_ranker
    from yesterlog.projections.recall.router import Router
    from yesterlog.projections.vector.search import Vectors

    require_count("k", k)
    if budget is not None:
        require_count("budget", budget)
    if by not in ("step", "session", None):
        raise InvalidInput(f"`by` must be 'step' or 'session', not {by!r}")
    filters = Filters(
        include_private=include_private,
        session=session,
        agent=agent,
        author=author,
        branch=branch,
        since=since,
        until=until,
        as_of=as_of,
        known_at=known_at,
        kinds=as_names(kinds),
        tags=as_names(tags),
    )
    with _recall_scope(home, project, all_projects, filters, now) as scope:
        k = min(k, len(scope.corpus) or 1)
        text, options = _text(query), (default_ranker(), k, by == "session", budget, explain)
        if _words_suffice(scope, text):
            by_words = dataclasses.replace(scope, vectors=Vectors("none", home.projections.folder))
            if (result := Router(by_words, *options).recall(text)).hits:
                return result
        result = Router(scope, *options).recall(text)
        return msgspec.structs.replace(result, notes=_vector_notes(home, scope))


def facets(
    home: Home,
    query: str | None = None,
    *,
    project: ProjectRef = None,
    limit: int = 20,
    as_of: datetime | None = None,
    known_at: datetime | None = None,
    now: datetime | None = None,
    include_private: bool = False,
    all_projects: bool = False,
    session: str | None = None,
    agent: str | None = None,
    author: str | None = None,
    branch: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    kinds: Names = None,
    tags: Names = None,
) -> Facets:
    """Count what passes recall's filters, and holds most of the query's words if one is given.

    Each facet lists at most `limit` values.
    """
    from yesterlog.projections.recall.facets import count_facets

    require_count("limit", limit)
    filters = Filters(
        include_private=include_private,
        session=session,
        agent=agent,
        author=author,
        branch=branch,
        since=since,
        until=until,
        as_of=as_of,
        known_at=known_at,
        kinds=as_names(kinds),
        tags=as_names(tags),
    )
    with _recall_scope(home, project, all_projects, filters, now) as scope:
        return count_facets(scope, None if query is None else _text(query), limit)


def _recall_scope(
    home: Home, project: ProjectRef, all_projects: bool, filters: Filters, now: datetime | None
) -> AbstractContextManager["Scope"]:
    require_aware("now", now)
    projects = None if all_projects else checked_scope(home, project) | {PERSONAL}
    return home.projections.recall_scope(projects, filters, now or in_local_zone(home.clock()))


def _words_suffice(scope: "Scope", query: str) -> bool:
    """A period, or an identifier that the history holds, does not wait for the model to load."""
    from yesterlog.projections.lexical.postings import frequency
    from yesterlog.projections.lexical.terms import words
    from yesterlog.projections.recall.plan import make_plan

    if len(query) > _LONGEST_IDENTIFIER or not scope.vectors.enabled:
        return False
    kind = make_plan(query, scope.now).kind
    if kind == "identifier" and _CODE.search(query):
        return all(frequency(scope.db, scope.corpus, terms[0]) for _, terms in words(query))
    return kind == "time"


def _vector_notes(home: Home, scope: "Scope") -> list[str]:
    if missing := home.projections.vectors.missing:
        return [missing]
    if home.projections.vectors.enabled:
        embedded, total = home.projections.vectors.coverage(
            scope.projection(VECTOR), scope.projects
        )
        if embedded < total:
            return [
                f"Search by meaning covers {embedded:,} of {total:,} passages so far;"
                " `yesterlog embed` does the rest."
            ]
    return []


def _text(query: str) -> str:
    if not isinstance(query, str):
        raise InvalidInput(f"a query must be text, not {type(query).__name__}")
    return repair_unicode(query)
