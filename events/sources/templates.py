"""Notices the long prompts with which a program begins one headless session after another."""

from collections.abc import Callable

import msgspec

from yesterlog.events.amendments import amend
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.model import Draft
from yesterlog.events.sources.authorship import template_marks

# A person may well try the same prompt twice.
_FEWEST_USES = 3
_Uses = list[tuple[str, str, str | None]]


class Templates:
    """`load` and `save` keep a note under a name, from one import to the next."""

    def __init__(self, load: Callable[[str], str], save: Callable[[str, str], None]) -> None:
        self._load, self._save = load, save

    def note(self, prompt: Draft, text: str) -> list[Draft]:
        """If the prompt is a template, the amendments that take its uses from the user."""
        this = (prompt.id, prompt.project, prompt.session)
        found: _Uses = []
        for mark in template_marks(text):
            uses = msgspec.json.decode(self._load(f"template:{mark}") or "[]", type=_Uses)
            if len(uses) < _FEWEST_USES and all(use[0] != prompt.id for use in uses):
                uses.append(this)
                self._save(f"template:{mark}", msgspec.json.encode(uses).decode())
            if len(uses) == _FEWEST_USES:
                found += [*uses, this]
        change = StepAmended(origin="tool")
        return [
            amend(id, change, key="template", project=project, session=session, at=prompt.at)
            for id, project, session in dict.fromkeys(found)
        ]
