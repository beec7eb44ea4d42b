"""What can be read again from a stored step alone, where its transcript is gone."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice

import msgspec
from msgspec.structs import replace

from yesterlog.events.bodies.sessions import SessionStarted, Step
from yesterlog.events.model import Draft, Event
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.layout import Layout
from yesterlog.events.sources.authorship import Words, split_words
from yesterlog.events.sources.client_names import CLIENT_NAMES
from yesterlog.events.sources.replies import user_replies
from yesterlog.events.sources.transcript import Spot
from yesterlog.processors.learning.order import note_place
from yesterlog.processors.reactor import append_derived
from yesterlog.processors.repair.differences import correction

_BATCH = 500


def repair_stored_steps(recorder: Recorder, *, other_than: Collection[str | None]) -> None:
    """`other_than` holds the sessions whose transcripts were read."""
    drafts = _corrections(recorder, other_than)
    while batch := list(islice(drafts, _BATCH)):
        append_derived(recorder, batch)


def _corrections(recorder: Recorder, reread: Collection[str | None]) -> Iterator[Draft]:
    log = recorder.log
    starts = (start for start in log.read(types=[SessionStarted.TYPE]) if start.body)
    folders = {start.envelope.session: start.read(SessionStarted).cwd for start in starts}
    layout = cache(Layout)
    cited = {id for step in log.read(types=[Step.TYPE], raw=True) for id in step.envelope.causes}
    for event in log.steps():
        envelope = event.envelope
        is_ours = envelope.replica == log.replica and envelope.agent in CLIENT_NAMES
        # A step that cites another, or is cited by one, has been split already.
        if not is_ours or envelope.session in reread or envelope.causes or envelope.id in cited:
            continue
        with suppress(msgspec.DecodeError):
            folder = folders.get(envelope.parent_session or envelope.session)
            reading, *added = _read_again(event, layout(folder))
            if (reading.origin, reading.body) != (envelope.origin, event.read(Step)):
                amendments = log.amendments([envelope.id]).get(envelope.id, [])
                stored = log.find(envelope.id, raw=True)
                if change := correction(recorder, stored, amendments, reading):
                    yield change
            for draft in added:
                note_place(log, draft.id, after=event.position)
            yield from added  # last: once it is stored, the step counts as split


def _read_again(event: Event, layout: Layout) -> Iterator[Draft]:
    """The step itself, then those that were hidden in it, under the ids that a reader gives."""
    at, step = event.envelope, event.read(Step)
    spot = Spot(at.agent or "", at.project, at.session, at.at, at.seq, at.branch, at.parent_session)
    same = replace(spot.draft((), step, at.origin), id=at.id)
    hidden: list[Draft] = []
    if step.tool:
        files = (
            layout.relative(file) if file.startswith("/") else file for file in step.tool.files
        )
        tool = replace(step.tool, files=tuple(dict.fromkeys(files)))
        yield replace(same, body=replace(step, tool=tool))
        replies = enumerate(user_replies(step))
        hidden += (spot.said(("reply", at.id, str(index)), reply) for index, reply in replies)
    elif at.origin == "user" and (words := split_words(step.text)).added:
        origin = "user" if words.typed else "tool"
        yield replace(same, body=replace(step, text=words.typed or step.text), origin=origin)
        if words.typed:
            hidden += spot.words(("added", at.id), Words("", words.added))
    else:
        yield same
    yield from (replace(draft, causes=(at.id,), privacy_tags=(at.privacy,)) for draft in hidden)
