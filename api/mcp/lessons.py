"""`remember` with the user's words, which makes it a lesson."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from yesterlog.api.mcp.calls import ToolCall, ToolReply
from yesterlog.api.mcp.replies import plain, scope
from yesterlog.events.bodies.memories import MemoryKind
from yesterlog.events.errors import InvalidInput, NotFound

R = TypeVar("R")

# The prompt may be in the transcript only. The daemon reads that every two seconds.
_PAUSES = (0.3, 1, 1.5)


def keep_lesson(
    call: ToolCall,
    text: str,
    kind: MemoryKind,
    quotes: list[str],
    sources: list[str],
    paths: list[str],
) -> ToolReply:
    ids = [call.entry(id).id for id in sources]
    learn = partial(call.memory.learn_quoted, text, quotes, project=call.project, kind=kind)
    learned = once_recorded(partial(learn, session=call.session, sources=ids, paths=paths))
    if not learned.memories:
        raise InvalidInput(f"it was not kept: {'; '.join(learned.reasons)}")
    waits = "It waits as a suggestion, until the user says it again or runs `yesterlog accept`."
    outcome = "It is in effect." if learned.kept else waits
    return plain(scope(call.key), f"Kept as id {learned.memories[0][:10]}. {outcome}")


def once_recorded(look_up: Callable[[], R]) -> R:
    for pause in _PAUSES:
        with suppress(NotFound):
            return look_up()
        time.sleep(pause)
    try:
        return look_up()
    except NotFound as error:
        raise InvalidInput(f"{error}; quote it exactly, or leave `quotes` out") from error
