"""What was tried in a file and undone."""

from bisect import bisect
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from yesterlog.projections.code.changes import Change, Changes
from yesterlog.projections.code.mentions import COMMITTED

_MOST = 0.8
_SOON = timedelta(days=1)
_LOOK_BACK = 100


class Undone(NamedTuple):
    tried: Change
    undone_by: Change


def undone_in(changes: Changes, *paths: str) -> list[Undone]:
    """The newest first. A change that was reworked, moved or later made again is not undone."""
    history = changes.to_file(*paths)
    last_written = {line: index for index, one in enumerate(history) for line in one.written}
    commits: dict[str | None, list[float]] = {}
    if any(change.action in ("restore", "delete") for change in history):
        for mention in changes.mentions([COMMITTED]):
            commits.setdefault(mention.call.session, []).append(mention.call.at.timestamp())
    found: dict[int, Undone] = {}
    for index, later in enumerate(history):
        for number in range(max(0, index - _LOOK_BACK), index):
            tried = history[number]
            if number in found or not _undoes(later, tried, commits.get(later.call.session, [])):
                continue
            again = sum(last_written[line] > index for line in tried.written)
            if again <= len(tried.written) / 2 and not _was_moved(history[number:index], later):
                found[number] = Undone(tried, later)
    # Undoing an undoing brings the first change back.
    undoings = {each.undone_by for each in found.values()}
    return [each for _, each in sorted(found.items(), reverse=True) if each.tried not in undoings]


def _undoes(later: Change, tried: Change, commits: Sequence[float]) -> bool:
    if later.action == "delete" and not f"/{tried.path}".endswith(
        f"/{later.path.removeprefix('./').lstrip('/')}"
    ):
        return False  # the old name of a file that was moved
    if not (tried.written or tried.removed):
        return False
    same_session = later.call.session == tried.call.session
    if later.action in ("restore", "delete"):
        before, after = (bisect(commits, one.call.at.timestamp()) for one in (tried, later))
        discards = later.action == "restore" or tried.action == "write"
        return same_session and discards and before == after
    if not (_mostly(tried.written, later.removed) and _mostly(tried.removed, later.written)):
        return False
    if tried.written and tried.removed:
        return True
    # Code that is only added or only taken out also comes and goes in the course of time.
    is_soon = same_session and later.call.at - tried.call.at < _SOON
    return (
        is_soon and _mostly(later.written, tried.removed) and _mostly(later.removed, tried.written)
    )


def _was_moved(between: Sequence[Change], later: Change) -> bool:
    """Lines that are cut and then pasted, or pasted and then cut, have only changed places."""
    tried = between[0]
    return not tried.written and len(between) == 1 and len(later.written) > 2


def _mostly(lines: frozenset[int], among: frozenset[int]) -> bool:
    return len(lines & among) >= _MOST * len(lines)
