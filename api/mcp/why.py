"""The `why` tool. Each quotation is an item of its own, so that erasing its step reaches it."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta

from yesterlog.api.mcp.calls import ToolCall, ToolReply
from yesterlog.api.mcp.replies import quoted, scope
from yesterlog.processors.delivery.context import Item
from yesterlog.processors.why.answers import Answer

_MOST_ANSWERS = 5


class WhyArguments(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    target: Annotated[str, Meta(description="PATH:LINE[-END], PATH or a commit")]
    code: str = ""
    project: str = ""
    include_private: bool = False


def why(call: ToolCall, given: WhyArguments) -> ToolReply:
    found = call.memory.why(
        given.target,
        project=call.project,
        checkout=None,
        code=given.code or None,
        limit=_MOST_ANSWERS,
        include_private=given.include_private,
    )
    items = [
        item
        for number, answer in enumerate(found.answers, 1)
        for item in _items(call, answer, f"answer {number}")
    ]
    advice = "`timeline` shows what surrounds a step." if items else "It is not known."
    where = scope(call.key, private=given.include_private)
    return quoted(call, where, items, advice, *found.notes, query=given.target)


def _items(call: ToolCall, answer: Answer, heading: str) -> Iterator[Item]:
    def item(id: str, kind: str, text: str, *labels: str) -> Item:
        event = call.memory.event(id).envelope
        return Item(
            id=id,
            text=text,
            at=event.at,
            origin=event.origin,
            kind=kind,
            reason=heading,
            labels=labels,
        )

    facts = (
        answer.lines and f"lines {answer.lines[0]} to {answer.lines[-1]}",
        answer.author and f"for {answer.author}",
        answer.commit and f"commit {answer.commit[:10]}: {answer.subject}",
    )
    text = "; ".join(fact for fact in facts if isinstance(fact, str) and fact) or "no commit known"
    labels = f"session {answer.session or 'none'}", f"evidence: {answer.evidence}"
    yield item(answer.step, "tool call", text, *labels)
    if answer.request and answer.request_step:
        yield item(answer.request_step, "request", answer.request)
    if answer.reason and answer.reason_step:
        yield item(answer.reason_step, "reason", answer.reason)
    for attempt in answer.undone:
        yield item(attempt.step, "undone change", "\n".join(attempt.diff))
        if attempt.reason and attempt.reason_step:
            yield item(attempt.reason_step, "reason for undoing it", attempt.reason)
