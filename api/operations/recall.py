"""Asking the memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo
from functools import cache
from typing import TYPE_CHECKING, Literal

import msgspec

from yesterlog.api.home import VECTOR, Core, guarded
from yesterlog.events.admission.admit import repair_unicode
from yesterlog.events.clock import require_aware
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import PERSONAL
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.projections.recall.filters import Filters, as_names, require_count
from yesterlog.projections.recall.results import Facets, Recall

if TYPE_CHECKING:
    from yesterlog.projections.recall.scope import Scope

Names = str | Iterable[str] | None


class Recalling(Core):
    @guarded
    def recall(
        self,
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
        with self._recall_scope(project, all_projects, filters, now) as scope:
            k = min(k, len(scope.corpus) or 1)
            router = Router(scope, default_ranker(), k, by == "session", budget, explain)
            result = router.recall(_text(query))
            return msgspec.structs.replace(result, notes=self._vector_notes(scope))

    @guarded
    def facets(
        self,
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
        with self._recall_scope(project, all_projects, filters, now) as scope:
            return count_facets(scope, None if query is None else _text(query), limit)

    @contextmanager
    def _recall_scope(
        self, project: ProjectRef, all_projects: bool, filters: Filters, now: datetime | None
    ) -> Iterator["Scope"]:
        from yesterlog.projections.lexical.corpus import label_names, load_corpus
        from yesterlog.projections.recall.scope import Scope

        require_aware("now", now)
        projects = None if all_projects else self._projects.scope(project) | {PERSONAL}
        current = self._current(["lexical", "ledger"])
        lexical = current["lexical"]
        with lexical.snapshot() as db:
            corpus = load_corpus(lexical, projects)
            yield Scope(
                log=self._log,
                db=db,
                corpus=corpus,
                projects=sorted(label_names(db, corpus.projects).values()),
                filters=filters,
                now=now or self._clock().astimezone(_local_zone()),
                last_position=self._ledger_position(filters.known_at),
                vectors=self._vectors,
                projection=cache(lambda name: current.get(name) or self._current([name])[name]),
            )

    def _vector_notes(self, scope: "Scope") -> list[str]:
        if missing := self._vectors.missing:
            return [missing]
        if self._vectors.enabled:
            embedded, total = self._vectors.coverage(scope.projection(VECTOR), scope.projects)
            if embedded < total:
                return [
                    f"Search by meaning covers {embedded:,} of {total:,} texts so far;"
                    " `yesterlog embed` does the rest."
                ]
        return []


def _text(query: str) -> str:
    if not isinstance(query, str):
        raise InvalidInput(f"a query must be text, not {type(query).__name__}")
    return repair_unicode(query)


def _local_zone() -> tzinfo:
    from dateutil.tz import tzlocal

    return tzlocal()
