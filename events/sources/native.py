"""Yesterlog's own two formats: steps, and the whole events that `export` writes."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from yesterlog.events.bodies import Body
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.codec import decode_event, is_whole_event, switches_in
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft, Event
from yesterlog.events.sources.reader import RowReader
from yesterlog.events.sources.rows import Row, decode
from yesterlog.events.steps import STEP_FIELDS, draft_step, plain_keys

_DECODER = msgspec.json.Decoder(dict[str, Any])


class Steps(RowReader):
    """`memo` is the digest of the steps so far, which makes the id of a step without a `ref`."""

    NAME = "Yesterlog steps"
    FROM_CLIENT = False

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        keys = plain_keys(row).keys()
        required = keys & {"role", "text"}
        return len(required) == 2 or (bool(required) and keys <= STEP_FIELDS)

    def read(self, row: Row) -> Iterator[Draft]:
        source = self.source
        fields = plain_keys(decode(row, _DECODER))
        if source.project_is_forced:
            fields = {**fields, "project": None}
        draft = draft_step(fields, default_project=source.project, now=source.now, seq=row.number)
        # What the step says and not how it is spelt, so a file that is saved again keeps its ids.
        at = draft.at if fields.get("at") else None
        said = (
            self.memo,
            _without_status(draft.body),
            at,
            draft.session,
            draft.agent,
            draft.author,
        )
        self.memo = hashlib.sha256(msgspec.json.encode(said, order="sorted")).hexdigest()
        if not getattr(draft.body, "ref", None):
            draft = msgspec.structs.replace(draft, id=derived_id("line", draft.project, self.memo))
        if draft.origin == "user" and draft.author is None:
            draft = msgspec.structs.replace(draft, author=source.workspace(None).author)
        yield draft


def _without_status(step: Body) -> object:
    """A status is a reading of the step, so it has no part in its id."""
    if not (isinstance(step, Step) and step.tool):
        return step
    tool = msgspec.structs.replace(step.tool, status=msgspec.UNSET)
    return {**msgspec.to_builtins(step), "tool": tool}


class Export(RowReader):
    NAME = "Yesterlog export"
    FROM_CLIENT = False

    @staticmethod
    def recognises(row: Mapping[str, Any]) -> bool:
        return is_whole_event(row)

    def read(self, row: Row) -> Iterator[Event]:
        fields = decode(row, _DECODER)
        yield decode_event(fields)
        for project in switches_in(fields):
            self.source.switch_off(project)
