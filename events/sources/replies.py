"""A person's words inside a tool's result: feedback on a refused call, and answers to questions."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from yesterlog.events.bodies.sessions import Step

_BY_THE_USER = re.compile(r"(?:Error: )?(?:The user |Permission for this )")
_FEEDBACK = re.compile(
    r"(?:[Tt]he user said|following reason for the rejection|with the following feedback):\s*"
)
_CLIENTS_NOTE = re.compile(r"(?:\A|\n)Note: The user.s next message")
_ABOUT_QUESTIONS = ("The user wants to clarify these", "The user has indicated they have provided")
_LISTED_ANSWER = re.compile(r'^- "(.*)"\n +Answer: (.*(?:\n(?!- ").*)*)', re.MULTILINE)
_ASKING_TOOL = re.compile(r"(?:mcp__\w+__)?AskUserQuestion|question|request_user_input")
_ANSWERS_END = re.compile(r"\. (?:You can now continue with|Read the answers carefully)")
_NO_ANSWERS = ("", "Unanswered", "(no option selected)", "(notes only)")


def user_replies(step: Step, details: Any = None) -> list[Step]:
    """The user's steps in a tool step. `details` is the client's structured result, if any."""
    if (tool := step.tool) is None:
        return []
    if tool.outcome == "refused":
        found = list(_feedback(step.text))
    elif tool.ok and (_ASKING_TOOL.fullmatch(tool.name) or tool.name == "unknown"):
        found = list(_answers(_objects(tool.input, "questions"), step.text, details))
    else:
        return []
    return [
        Step("user", text.strip(), question=question or UNSET)
        for question, text in found
        if text.strip() not in _NO_ANSWERS
    ]


def _feedback(text: str) -> Iterator[tuple[str, str]]:
    if not (_BY_THE_USER.match(text) and (lead := _FEEDBACK.search(text, 0, 600))):
        return
    said = _CLIENTS_NOTE.split(text[lead.end() :], 1)[0]
    if not said.startswith(_ABOUT_QUESTIONS):
        yield "", said
        return
    for question, answer in _LISTED_ANSWER.findall(said):
        yield question, answer.replace("\n  User notes: ", "\n")


def _answers(asked: list[dict[str, Any]], text: str, details: Any) -> Iterator[tuple[str, str]]:
    questions = [str(each.get("question") or "") for each in asked]
    given = _field(details, "answers") or _field(_json(text) if asked else None, "answers")
    if isinstance(given, list):
        yield from zip(questions, map(_joined, given), strict=False)
    elif isinstance(given, dict):
        by_id = {str(each.get("id")): text for each, text in zip(asked, questions, strict=True)}
        for key, answer in given.items():
            notes = _field(_field(_field(details, "annotations"), key), "notes")
            yield by_id.get(key) or str(key), _joined([_field(answer, "answers") or answer, notes])
    elif text.startswith("User responses:"):
        yield from zip(questions, re.split(r"\n\d+\. ", text)[1:], strict=False)
    else:
        yield from _quoted_answers(questions, text)


def _quoted_answers(questions: list[str], text: str) -> Iterator[tuple[str, str]]:
    """From `"question"="answer", …`. Quotes are not escaped, so the questions mark the cuts."""
    text = _ANSWERS_END.split(text, 1)[0]
    for question in reversed(questions):
        rest, found, answer = text.rpartition(f'"{question}"="')
        if found:
            text = rest
            answer, _, notes = answer.removesuffix(", ").partition(" user notes: ")
            answer = answer.partition(" selected preview:")[0].removesuffix('"')
            yield from _quoted_answers(questions[: questions.index(question)], text)
            yield question, _joined([answer, notes])
            return


def _joined(value: Any) -> str:
    if isinstance(value, list):
        parts = dict.fromkeys(map(_joined, value))
        return "\n".join(part for part in parts if part not in _NO_ANSWERS)
    return value.removeprefix("user_note: ").strip() if isinstance(value, str) else ""


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _objects(value: Any, name: str) -> list[dict[str, Any]]:
    items = _field(value, name)
    return [item for item in items[:50] if isinstance(item, dict)] if type(items) is list else []


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
