"""Finding what today's redaction would have kept out of the log."""

import re
from collections.abc import Iterator
from datetime import datetime

import msgspec

from yesterlog.api.home import Home
from yesterlog.events.admission.redaction import redact_field
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.erasure.selection import is_erasable

_MARK = re.compile(r"\[REDACTED:([\w-]+)\]")


class StoredSecret(msgspec.Struct, frozen=True, kw_only=True):
    """An event that holds a secret. None of its text is given, as more may be secret."""

    id: str
    type: str
    project: str
    at: datetime
    kinds: list[str]


def find_secrets(home: Home, *, project: ProjectRef = None) -> list[StoredSecret]:
    """The stored events in which redaction now sees a secret. Give their ids to `forget`."""
    scope = None if project is None else home.projects.scope(project)
    found = []
    for event in filter(is_erasable, home.log.read(projects=scope, raw=True)):
        if kinds := sorted(set(_kinds(msgspec.json.decode(event.body or b"{}"), ""))):
            e = event.envelope
            found.append(
                StoredSecret(id=e.id, type=e.type, project=e.project, at=e.at, kinds=kinds)
            )
    return found


def _kinds(value: object, name: str) -> Iterator[str]:
    if isinstance(value, str):
        before, after = _MARK.findall(value), _MARK.findall(redact_field(name, value))
        if len(after) > len(before):
            yield from (kind for kind in after if after.count(kind) > before.count(kind))
    elif isinstance(value, list):
        for item in value:
            yield from _kinds(item, name)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _kinds(key, "")
            yield from _kinds(item, key)
