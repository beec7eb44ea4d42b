"""What one recall may see: its filters, turned into a mask over the corpus before any cut."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

import apsw
import numpy as np

from yesterlog.events.clock import to_micros
from yesterlog.events.log.store import Log
from yesterlog.projections.ledger import queries
from yesterlog.projections.lexical.corpus import NOWHERE, Corpus, Ints, Mask, labels, tagged
from yesterlog.projections.lexical.documents import KINDS, Trait
from yesterlog.projections.recall.filters import Filters
from yesterlog.projections.store import Generation

if TYPE_CHECKING:
    from collections.abc import Callable

    from yesterlog.projections.vector.search import Vectors


@dataclass(frozen=True)
class Scope:
    log: Log
    db: apsw.Connection
    """The lexical projection, in the snapshot that `corpus` was loaded from."""
    corpus: Corpus
    projects: Collection[str]
    filters: Filters
    now: datetime
    last_position: int | None
    """Where the log ended at `filters.known_at`, as far as the ledger is concerned."""
    vectors: "Vectors"
    projection: "Callable[[str], Generation]"
    """Another projection, caught up. Only those that the plan needs are asked for."""

    @cached_property
    def eligible(self) -> Mask:
        corpus, filters = self.corpus, self.filters
        mask = np.ones(len(corpus), bool)
        if not filters.include_private:
            mask &= corpus["traits"] & Trait.PRIVATE.value == 0
        for field in ("session", "agent", "author", "branch"):
            if (name := getattr(filters, field)) is not None:
                mask &= np.isin(corpus[field], labels(self.db, field, [name]))
        if filters.since:
            mask &= corpus["at"] >= to_micros(filters.since)
        for end in filter(None, (filters.until, filters.as_of)):
            mask &= corpus["at"] <= to_micros(end)
        if filters.known_at:
            mask &= corpus["recorded_at"] <= to_micros(filters.known_at)
        if filters.kinds:
            kinds = {*filters.kinds, *(set(KINDS) - {"memory"} if "step" in filters.kinds else ())}
            mask &= np.array([kind in kinds for kind in KINDS])[corpus["kind"]]
        for tag in filters.tags:
            mask &= np.isin(corpus["position"], [at for at, _ in tagged(self.db, [tag])])
        retired = corpus.rows_of(
            queries.retired_positions(
                self.projection("ledger").db,
                self.projects,
                as_of=filters.as_of,
                until=self.last_position,
            )
        )
        mask[retired[retired != NOWHERE]] = False
        return mask

    @cached_property
    def said(self) -> Mask:
        """All that is eligible but tool steps."""
        return np.asarray(self.eligible & (self.corpus["kind"] != KINDS.index("tool")))

    @cached_property
    def share_of_tools(self) -> float:
        eligible = int(np.count_nonzero(self.eligible))
        return (eligible - int(np.count_nonzero(self.said))) / max(eligible, 1)

    def allows(self, rows: Ints) -> Mask:
        return np.asarray((rows != NOWHERE) & self.eligible[rows])
