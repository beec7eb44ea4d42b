"""`correct` and `pin`: an agent changes its own notes, and a user's only on the user's word."""

from functools import partial

from yesterlog.api.mcp.calls import ToolCall, ToolReply
from yesterlog.api.mcp.lessons import once_recorded
from yesterlog.api.mcp.replies import plain, scope
from yesterlog.events.bodies.lessons import Action
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Origin


def change(call: ToolCall, id: str, action: Action, quotes: list[str], text: str = "") -> ToolReply:
    old, memory = call.entry(id), call.memory
    where, short = scope(old.project), old.id[:10]
    doubt = _doubt(call, old.id, text, quotes)
    if doubt and (
        suggestion := memory.suggest_change(
            old.id, action, text, session=call.session, agent=call.agent
        )
    ):
        return plain(
            where,
            f"Not changed: id {short} stays as it is, as a user's rule is at stake and {doubt}.",
            f"It waits as a suggestion, until the user runs `yesterlog accept {suggestion[:10]}`.",
        )
    origin: Origin = "agent" if doubt else "user"
    if action == "pin":
        memory.pin(old.id, origin=origin)
        done = f"Pinned id {short}. Only the user can unpin it."
    elif action == "withdraw":
        memory.retract(old.id, origin=origin)
        done = f"Withdrew id {short}. Its history is kept."
    else:
        new = memory.correct(old.id, text, origin=origin, session=call.session, agent=call.agent)
        done = f"Replaced id {short} with id {new[:10]}."
    return plain(where, done if doubt else f"{done} It is in effect, on the user's quoted words.")


def _doubt(call: ToolCall, id: str, text: str, quotes: list[str]) -> str | None:
    """Why the call is not the user's own wish."""
    if not quotes:
        return "`quotes` gives no words of the user's"
    if not (call.session and call.has_project):
        return "this session is not known, so `quotes` cannot be checked"
    asked = partial(
        call.memory.user_asked, id, text, quotes, project=call.project, session=call.session
    )
    try:
        return None if once_recorded(asked) else "the quoted words are not about it"
    except InvalidInput:
        return "`quotes` is not what the user said in this session, since that memory"
