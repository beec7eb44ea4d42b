"""The edit that wrote a line."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from yesterlog.events.log.store import Log
from yesterlog.processors.why.evidence import CLOCK_SLACK, weight
from yesterlog.projections.code.changes import Change, Changes, edits_in
from yesterlog.projections.code.edit import fingerprint, squeezed

_NEIGHBOURS = 3
_TELLING = 30
"""The weight of lines that two people are unlikely to have written alike, in one file."""
_TELLING_ANYWHERE = 120
_SHORTEST_PIECE = 8
_EDITS_READ = 60


class FileEdits:
    """A file as it is now, beside the recorded changes to it. Lines count from 0."""

    def __init__(self, log: Log, changes: Changes, paths: Sequence[str], lines: list[str]) -> None:
        self._log = log
        self._changes = changes
        self._lines = lines
        self._history = changes.to_file(*paths)
        self._counts = Counter(map(fingerprint, lines))
        self._texts: dict[int, list[tuple[bytes, bytes]]] = {}

    def writer(self, index: int, before: datetime | None) -> Change | None:
        """`before` is the time of the line's commit, if it has one."""
        history = _until(self._history, before)
        whole = self._of_whole_line(index, history, _TELLING)
        if whole and whole.action != "write":
            return whole
        return self._of_piece(index, history[: history.index(whole) if whole else None]) or whole

    def has_like_elsewhere(self, index: int) -> bool:
        """Whether a line near this one was written under another path, maybe the file's old one."""
        near = (line for line in self._near(index) if weight(line) >= _TELLING / 2)
        writers = (self._changes.that_wrote(fingerprint(line)) for line in near)
        return any(change not in self._history for found in writers for change in found)

    def writer_elsewhere(self, index: int, before: datetime | None) -> Change | None:
        """For code that came from another file in a way that neither git nor the log saw."""
        if weight(self._lines[index]) < _TELLING:
            return None
        history = _until(self._changes.that_wrote(fingerprint(self._lines[index])), before)
        # A file that neither knows at all has most likely just been renamed.
        enough = _TELLING_ANYWHERE if before or self._history else 2 * _TELLING
        return self._of_whole_line(index, history, enough, whole_edit=False)

    def _of_whole_line(
        self, index: int, history: list[Change], enough: int, *, whole_edit: bool = True
    ) -> Change | None:
        line = fingerprint(self._lines[index])
        weights = {fingerprint(text): weight(text) for text in self._near(index)}
        # Of a line that stands twice in the file, it is not known which one a change removed.
        is_alone = self._counts[line] == 1
        best, most = None, 0
        for change in history:
            if is_alone and line in change.removed and line not in change.written:
                best, most = None, 0
            if line not in change.written:
                continue
            shared = sum(weights[each] for each in change.written & weights.keys())
            is_all_here = whole_edit and shared and change.written <= weights.keys()
            # Writing a whole file anew does not make its old lines one's own.
            is_better = shared >= most and not (best and change.action == "write")
            if (shared >= enough or is_all_here) and is_better:
                best, most = change, shared
        return best

    def _of_piece(self, index: int, history: list[Change]) -> Change | None:
        """A formatter split or joined what was written, or the edit changed part of the line."""
        line = squeezed(self._lines[index])
        if weight(self._lines[index]) < _SHORTEST_PIECE:
            return None
        before, after = (
            _joined(self._lines[start:end])
            for start, end in ((max(0, index - 1), index + 1), (index, index + 2))
        )
        wanted = [line] if len(line) >= _TELLING else [t for t in (before, after) if t != line]
        found = None
        for change in reversed(history[-_EDITS_READ:]):
            for old, new in self._edits(change):
                flat_old, flat_new = old.replace(b"\n", b""), new.replace(b"\n", b"")
                if any(text in flat_new for text in wanted) and line not in flat_old:
                    if change.action != "write":
                        return change
                    found = change
                ends = {new.partition(b"\n")[0], new.rpartition(b"\n")[2]} - {*old.split(b"\n")}
                is_part = any(len(end) >= _SHORTEST_PIECE and end in line != end for end in ends)
                if old and is_part and flat_new in self._text and flat_new not in flat_old:
                    return change
        return found

    def _near(self, index: int) -> list[str]:
        return self._lines[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]

    @cached_property
    def _text(self) -> bytes:
        return _joined(self._lines)

    def _edits(self, change: Change) -> list[tuple[bytes, bytes]]:
        position = change.call.position
        if position not in self._texts:
            edits = edits_in(self._log.by_positions([position])[position], change.path)
            self._texts[position] = [(squeezed(edit.old), squeezed(edit.new)) for edit in edits]
        return self._texts[position]


def _until(history: list[Change], time: datetime | None) -> list[Change]:
    return [change for change in history if time is None or change.call.at <= time + CLOCK_SLACK]


def _joined(lines: Sequence[str]) -> bytes:
    return squeezed("".join(lines))
