"""Queries on projections: plain SQL on one, or how other settings would change the answers."""

import re
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import apsw
import msgspec

from yesterlog.api.home import Home
from yesterlog.api.operations.arguments import strings
from yesterlog.api.operations.maintenance import embed
from yesterlog.api.operations.recall import recall
from yesterlog.api.settings import Settings
from yesterlog.events.bodies.deliveries import ContextDelivered
from yesterlog.events.database import make_private_folder
from yesterlog.events.errors import InvalidInput
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.progress import Progress, no_progress
from yesterlog.processors.projector import is_machine_fault
from yesterlog.projections.recall.results import Hit

_RECORDED_QUERIES = 200
_DESCRIBING = re.compile(r"\w+_(x?info|list|check)", re.IGNORECASE)


class Comparison(msgspec.Struct, frozen=True):
    query: str
    changed: bool
    live: list[Hit]
    variant: list[Hit]


def query(home: Home, projection: str, sql: str, *values: Any) -> list[dict[str, Any]]:
    """Run a read-only query on a projection. The built-in ones' tables may change."""
    with closing(home.projections.get(projection).database.open_read_only()) as db:
        db.pragma("query_only", True)
        db.authorizer = _only_reading
        db.set_progress_handler(lambda: False, 100_000)  # lets Ctrl-C into an endless query
        try:
            cursor = db.execute(sql, values)
            return [
                dict(zip((column[0] for column in cursor.get_description()), row, strict=True))
                for row in cursor
            ]
        except (apsw.AuthError, apsw.ReadOnlyError) as error:
            raise InvalidInput(f"the query failed: it may only read ({error})") from error
        except (apsw.Error, ValueError, TypeError, OverflowError) as error:
            if is_machine_fault(error):
                raise
            raise InvalidInput(f"the query failed: {error}") from error


def _only_reading(action: int, name: str | None, value: str | None, *_: str | None) -> int:
    """What a read-only connection still allows: other files, which VACUUM attaches too."""
    sets = action == apsw.SQLITE_PRAGMA and value and not _DESCRIBING.fullmatch(name or "")
    return apsw.SQLITE_DENY if sets or action == apsw.SQLITE_ATTACH else apsw.SQLITE_OK


def compare(
    home: Home,
    settings: Settings,
    queries: Iterable[str] | None = None,
    *,
    project: ProjectRef = None,
    k: int = 5,
    progress: Progress = no_progress,
) -> list[Comparison]:
    """Replay the log into scratch projections under other settings, and ask both.

    Without `queries`, it asks the latest that agents asked. Nothing live changes.
    """
    if queries is None:
        asked = _asked(home, project)
    else:
        asked = [(query, project) for query in strings("queries", queries)]
    if not asked:
        raise InvalidInput("there are no queries to compare: agents asked none, so give some")
    embed(home, workers=None, progress=progress)
    make_private_folder(home.projections.folder)
    with (
        tempfile.TemporaryDirectory(prefix="variant-", dir=home.projections.folder) as scratch,
        closing(Home(home.path, settings, home.clock, Path(scratch))) as variant,
    ):
        if missing := embed(variant, workers=None, progress=progress).missing:
            raise InvalidInput(f"the variant cannot be built. {missing}")
        now, comparisons = home.clock(), []
        for query, scope in asked:
            live, other = (
                recall(one, query, project=scope, k=k, now=now).hits for one in (home, variant)
            )
            changed = [hit.id for hit in live] != [hit.id for hit in other]
            comparisons.append(Comparison(query, changed, live, other))
            progress("Comparing", len(comparisons), len(asked))
    return comparisons


def _asked(home: Home, project: ProjectRef) -> list[tuple[str, ProjectRef]]:
    scope = None if project is None else home.projects.scope(project)
    asked: dict[tuple[str, ProjectRef], None] = {}
    for event in home.log.read(types=[ContextDelivered.TYPE], projects=scope, newest_first=True):
        if event.body and event.envelope.project and (q := event.read(ContextDelivered).query):
            asked[q, event.envelope.project] = None
        if len(asked) == _RECORDED_QUERIES:
            break
    return list(asked)
