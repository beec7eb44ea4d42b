"""The draft of a rule from a Markdown file, and how its id is derived."""

import unicodedata

from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft


class RuleDraft(Draft, frozen=True, kw_only=True):
    rule: str
    """Its text, without the headings."""
    place: str
    """The subfolder in which it holds, if any."""
    is_local: bool
    key: str
    """The same for this rule of this file under any heading."""
    former_id: str
    """Its id where generated blocks and typed bullets were taken as they stand."""
    in_file: frozenset[str] = frozenset()
    """The ids of all the rules that the file has now."""
    misread: bool = False
    """It is no rule, but was once taken for one. It is not stored; a stored one is withdrawn."""

    def id_under(self, context: str) -> str:
        """Its id under other headings of the same folder's file."""
        first = context.partition(" > ")[0]
        if (first if first.endswith("/") else "") != self.place:
            return self.id
        return note_id(self.project, in_context(self.rule, context), is_local=self.is_local)


def note_id(project: str, text: str, *, is_local: bool) -> str:
    words = unicodedata.normalize("NFC", " ".join(text.split()))
    return derived_id("markdown", project, words, *(("private",) if is_local else ()))


def in_context(text: str, context: str) -> str:
    if not context:
        return text
    return f"({context})\n{text}" if "\n" in text else f"{text} ({context})"
