"""Reads files into the log, each from where the last import left off."""

import math
import ntpath
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import IO

from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.git_files import user_name
from yesterlog.events.repository.layout import Layout
from yesterlog.events.repository.projects import ProjectRef, Projects
from yesterlog.events.sources import formats, rows
from yesterlog.events.sources.batch import Batch, ImportCheckpoint
from yesterlog.events.sources.files import STANDARD_INPUT, File, list_files
from yesterlog.events.sources.formats import UnknownFormat
from yesterlog.events.sources.reader import FileReader, Item, RowReader, Source
from yesterlog.events.sources.streams import open_text
from yesterlog.events.sources.templates import Templates
from yesterlog.events.sources.transcript import Workspace

# Raise this when readers learn to get more out of a file: all files are then read again.
_READERS_VERSION = "1"
# What a field of an unexpected type raises in a reader.
_WRONG_SHAPE = (AttributeError, LookupError, TypeError, RecursionError)


class Importer:
    """One run over some paths."""

    def __init__(
        self,
        recorder: Recorder,
        projects: Projects,
        batch: Batch,
        *,
        project: ProjectRef,
        session: str | None,
        rules_folders: Iterable[Path],
        progress: Callable[[str, int, int], None],
        author: str | None = None,
        own_folders: Iterable[Path] = (),
        captured: bool = False,
    ) -> None:
        """`own_folders` hold this user's own transcripts; with `captured`, all the files are so."""
        self.batch = batch
        self.files_read = self.passed_over = 0
        self.failures: list[str] = []
        self._recorder, self._projects, self._forced = recorder, projects, project
        self._session, self._progress = session, progress
        self._rules_folders = frozenset(folder.resolve() for folder in rules_folders)
        self._claim = cache(self._claim_folder)
        self._author, self._captured = author, captured
        self._own_folders = [folder.resolve() for folder in own_folders]
        self._workspace = cache(self._find_workspace)
        self._templates = Templates(
            lambda name: self.batch.checkpoint(name).memo,
            lambda name, memo: self.batch.set_checkpoint(name, ImportCheckpoint(memo=memo)),
        )
        self._done = self._total = 0

    def run(self, paths: Iterable[str | os.PathLike[str]]) -> None:
        self.batch.sets_authors = self._author is not None
        files = list_files(paths, home=self._recorder.log.database.path.parent)
        self._total = sum(file.size for file in files)
        copies = [file for file in files if not self._try(file, defer_copies=len(files) > 1)]
        for file in copies:
            self._try(file, defer_copies=False)
        self.batch.commit()
        self._progress("Reading", self._total, self._total)

    def _try(self, file: File, *, defer_copies: bool) -> bool:
        """False if the file was deferred until the others have been read."""
        try:
            if not self._import(file, defer_copies):
                return False
            self.files_read += 1
        except (InvalidInput, OSError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            if file.named:
                self.failures.append(f"{file.label}: {reason}")
            elif isinstance(error, UnknownFormat):
                self.passed_over += 1
            else:
                self.batch.skip(file.label, 0, reason)
        self._done += file.size
        self._progress("Reading", self._done, self._total)
        return True

    def _import(self, file: File, defer_copies: bool) -> bool:
        with _open(file) as raw:
            head, text = open_text(raw)
            source = self._source(file, head)
            for whole in formats.FILE_READERS:
                if file.path and (
                    whole.recognises(file.path, head)
                    or (file.named and whole.accepts(file.path, head))
                ):
                    self._read_parts(file, whole(source))
                    return True
            if not file.named and not rows.may_hold_json(head):
                raise UnknownFormat
            found = formats.detect(rows.split_rows(head, text), lenient=file.named)
            if defer_copies and file.path and found.reader.is_copy(head):
                return False
            source = replace(source, first_row=found.first_row)
            # The ids of native steps depend on their project, so each project has its checkpoint.
            scope = "" if found.reader.FROM_CLIENT else repr(self._forced or Path.cwd())
            name = _checkpoint_name(file.path, scope) if file.path else None
            if not (name and self._resume(file, name, found.reader, source)):
                self._read_rows(
                    file, name, found.reader(source), found.rows, ImportCheckpoint(), raw
                )
        return True

    def _resume(self, file: File, name: str, kind: type[RowReader], source: Source) -> bool:
        """False if the file must be read from its start."""
        checkpoint = self.batch.checkpoint(name)
        if not checkpoint.place.offset or self._author:
            return False
        trusting = self._captured and _has_only_grown(file, checkpoint)
        if kind.FROM_CLIENT and _needs_earlier_rows(
            file, kind(source, checkpoint.memo), checkpoint, trusting
        ):
            return False
        with _rows_after(file, checkpoint, trusting) as (rest, raw):
            if rest is not None:
                self.batch.duplicates += checkpoint.events
                self._read_rows(file, name, kind(source, checkpoint.memo), rest, checkpoint, raw)
        return rest is not None

    def _read_rows(
        self,
        file: File,
        name: str | None,
        reader: RowReader,
        rest: Iterator[rows.Row],
        start: ImportCheckpoint,
        raw: IO[bytes],
    ) -> None:
        batch, events, row, last = self.batch, start.events, None, start
        state = (os.fstat(raw.fileno()).st_ino, file.size)

        def mark(place: rows.Place | None) -> None:
            nonlocal last
            if name and place and reader.settled:
                last = ImportCheckpoint(place, events, reader.memo, last.anchors_for(place), state)
                batch.set_checkpoint(name, last)

        for row in rest:
            items, problem = _read_row(reader, row)
            for item in items:
                batch.add(item, file.label, row.line)
            events += len(items)
            if problem:
                batch.skip(file.label, row.line, problem)
                name = name if reader.FROM_CLIENT else None
            mark(row.after)
            if batch.is_full_after(len(row.data)):
                batch.commit()
                self._progress(
                    "Reading", self._done + (raw.tell() if file.path else 0), self._total
                )
        for item in reader.finish():
            batch.add(item, file.label, 0)
            events += 1
        mark(row.after if row else None)

    def _read_parts(self, file: File, reader: FileReader) -> None:
        batch = self.batch
        for part in reader.parts(self._session):
            name = _checkpoint_name(file.path, part.name)
            if (checkpoint := batch.checkpoint(name)).memo == part.version and not self._author:
                batch.duplicates += checkpoint.events
                continue
            events, sound = 0, True
            for item in part.read():
                if isinstance(item, str):
                    batch.skip(file.label, 0, item)
                    sound = False
                    continue
                batch.add(item, file.label, 0)
                events += 1
                if batch.is_full_after(len(getattr(item.body, "text", ""))):
                    batch.commit()
            if sound:
                batch.set_checkpoint(name, ImportCheckpoint(events=events, memo=part.version))

    def _source(self, file: File, head: bytes) -> Source:
        now = self._recorder.clock()
        modified = datetime.fromtimestamp(file.path.stat().st_mtime, UTC) if file.path else now
        return Source(
            file.path,
            head,
            modified,
            now,
            self._project,
            self._is_captured,
            project_is_forced=self._forced is not None,
            top=file.top,
            rules_folders=self._rules_folders,
            workspace=partial(self._workspace, self._is_own(file.path)),
            templates=self._templates,
            switch_off=self._switch_off,
        )

    def _switch_off(self, project: str) -> None:
        """What the user chose in this home stands."""
        if self._recorder.log.state(name := f"switch:{project}") is None:
            self._recorder.log.set_state(name, b"off")

    def _is_own(self, path: Path | None) -> bool:
        return bool(path and any(map(path.resolve().is_relative_to, self._own_folders)))

    def _find_workspace(self, is_own: bool, folder: str | None) -> Workspace:
        checkout = self._forced if isinstance(self._forced, Path) else None
        author = self._author
        if author is None and folder and (is_own or self._captured):
            # Someone else's transcript may have been copied here, but its folder was not.
            if os.path.isdir(folder):
                author = user_name(Path(folder))
            elif Path(folder).is_relative_to(Path.home()):
                author = user_name(Path.home())
        return Workspace(Layout(folder, checkout), author)

    def _is_captured(self, session: str) -> bool:
        return self._recorder.log.state(f"captured:{session}") is not None

    def _project(self, folder: str | None = None, remote: str | None = None) -> str:
        return self._claim(None, None) if self._forced is not None else self._claim(folder, remote)

    def _claim_folder(self, folder: str | None, remote: str | None) -> str:
        if folder is None or not folder.strip() or "\0" in folder:
            return self._projects.claim(self._forced)
        if not (os.path.isabs(folder) or ntpath.isabs(folder) or os.path.isdir(folder)):
            return self._projects.claim(folder)  # relative to a folder that nobody knows
        return self._projects.claim(Path(folder), remote=remote)


def _has_only_grown(file: File, checkpoint: ImportCheckpoint) -> bool:
    """Whether it looks appended to. At each tenth of growth, looks are not enough."""
    inode, size = checkpoint.file
    return (
        0 < size < file.size
        and inode == os.stat(file.path or file.label).st_ino
        and int(math.log(size, 1.1)) == int(math.log(file.size, 1.1))
    )


@contextmanager
def _rows_after(
    file: File, checkpoint: ImportCheckpoint, trusting: bool
) -> Iterator[tuple[Iterator[rows.Row] | None, IO[bytes]]]:
    """The rows are None if the file has changed before the checkpoint.

    `trusting` checks only the end of that text, which any change of length would have moved.
    """
    place, anchor = checkpoint.place, checkpoint.anchors[0]
    with _open(file) as raw:
        if trusting:
            raw.seek(anchor.offset)
            if rows.skip_to(raw, place, anchor):  # never, if it is compressed or not UTF-8
                yield rows.lines(raw, place), raw
                return
            raw.seek(0)
        _, text = open_text(raw)
        yield rows.lines(text, place) if rows.skip_to(text, place) else None, raw


def _needs_earlier_rows(
    file: File, reader: RowReader, checkpoint: ImportCheckpoint, trusting: bool
) -> bool:
    """A trial run over the new rows: a late result needs its call from further back."""
    if file.size == checkpoint.place.offset:
        return False
    with _rows_after(file, checkpoint, trusting) as (rest, _):
        for row in rest or ():
            _read_row(reader, row)
    return reader.has_loose_ends


def _read_row(reader: RowReader, row: rows.Row) -> tuple[list[Item], str | None]:
    """What the row gave, and what was wrong with it, if anything."""
    items: list[Item] = []
    try:
        items.extend(reader.read(row))
    except InvalidInput as error:
        return items, str(error)
    except _WRONG_SHAPE as error:
        return items, f"not a valid {reader.NAME} row ({type(error).__name__}: {error})"
    return items, None


def _open(file: File) -> IO[bytes]:
    if file.label == STANDARD_INPUT:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return open(file.path or file.label, "rb")


def _checkpoint_name(path: Path | None, part: str) -> str:
    """Homes store their checkpoints under this key, so it must not change."""
    return f"bookmark:{derived_id(_READERS_VERSION, str(path), part)}"
