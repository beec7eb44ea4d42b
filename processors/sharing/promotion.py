"""Puts lessons into the text of a rules file, each once. Pure.

They stand in a marked block, which `import` passes over, and each line carries its memory's id,
so that it is still known after either side has been reworded.
"""

import re
from collections.abc import Sequence

from yesterlog.events.errors import InvalidInput
from yesterlog.projections.ledger.records import MemoryRecord

BEGIN, END = "<!-- yesterlog:begin -->", "<!-- yesterlog:end -->"
_HEADING = "## Lessons"
_CONTEXT = re.compile(r"\A\(.*\)\n| \((?:[^()\n]|\([^()\n]*\))*\)\Z")
_ITEM = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*+•#]|\d+[.)]|<!--))")
_NUMBER_OR_COMMENT = re.compile(r"\A\s*\d+[.)]|<!--.*?-->")
# Clients read `@path` as an order to load that file, unless it is code.
_CODE_OR_MENTION = re.compile(r"`[^`]*`|(?<!\w)(@[^\s`]*[^\s`.,;:])")


def with_lesson(text: str, lesson: MemoryRecord, lineage: Sequence[MemoryRecord]) -> str:
    """`lineage` holds its earlier wordings. A line that a person has edited stays as it is."""
    newline = "\r\n" if "\r\n" in text else "\n"
    for earlier in (lesson, *lineage):
        if _mark(earlier) in text:
            return text.replace(_line(earlier), _line(lesson), 1)
    stated = {_words(item) for item in (*_ITEM.split(text), *text.split("\n"))}
    if not stated.isdisjoint({_words(lesson.text), _words(_CONTEXT.sub("", lesson.text))} - {""}):
        return text
    if text.count(BEGIN) != text.count(END):
        raise InvalidInput(f"it has only one of the lines {BEGIN} and {END}")
    if END not in text:
        gap = newline * (2 - text.endswith("\n")) if text.strip() else ""
        text += gap + newline.join([BEGIN, _HEADING, "", END, ""])
    return text.replace(END, f"{_line(lesson)}{newline}{END}", 1)


def _line(lesson: MemoryRecord) -> str:
    files = ", ".join(f"`{glob}`" for glob in lesson.paths)
    when = lesson.situation.name if lesson.situation else ""
    scope = [files and f"files: {files}", when and f"when: {when}"]
    where = "; ".join(filter(None, scope))
    said = " ".join(f"{lesson.text} {where and f'({where})'}".split()).replace("<!--", "&lt;!--")
    said = _CODE_OR_MENTION.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], said)
    return f"- {said} {_mark(lesson)}"


def _mark(lesson: MemoryRecord) -> str:
    # The end of the id: memories of one instant share its start.
    return f"<!-- {lesson.id[-8:]} -->"


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", _NUMBER_OR_COMMENT.sub("", text).casefold()))
