"""What Gemini CLI adds to a prompt and to a tool's output. Its hooks get the same text."""

import re

from yesterlog.events.bodies.outcomes import Status
from yesterlog.events.sources.transcript import Result
from yesterlog.events.sources.wording import inside

_SHELL = "run_shell_command"
_CLIENTS_OWN = re.compile(
    r"<session_context>|This is the Gemini CLI\. |Please continue\.\Z|\[?System: "
    r"|I ran the following shell command:|Here is (?:the user's editor|a summary of changes in)"
)
_STEERING = ("User steering update:\n", "User hints:\n")
_ATTACHED = "--- Content from referenced "
_FOOTER = re.compile(
    r"(?:\nError: .*)?(?:\nExit Code: (?:(-?\d{1,10})|\(none\)))?(?:\nSignal: (?:\(none\)|0|(.+)))?"
    r"(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: .*)?\Z"
)
_FOOTER_CHARS = 500
_STOPPED = re.compile(
    r"Command (?:was (?:automatically )?cancelled|moved to back|is running in back)"
)
_REFUSED = re.compile(
    r"Tool execution (?:blocked|denied|for .* (?:denied by|requires user confirmation))"
    r"|\[Operation Cancelled\] Reason: User (?:denied|did not allow)|Plan rejected\."
)


def typed(prompt: str) -> str:
    """Without hooks' context and attached files; empty if the client wrote all of it."""
    text = _without_context(prompt).partition(_ATTACHED)[0].strip()
    if text.startswith(_STEERING):
        return inside("user_input", text) or ""
    return "" if _CLIENTS_OWN.match(text) else text


def outcome(tool: str, output: str, status: str) -> Result:
    """`status` is the call's. A command that fails is a success to it."""
    text = _without_context(output).strip()
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    failed, code = status != "success", None
    cut_short: Status | None = None
    if (failed or tool == "exit_plan_mode") and _REFUSED.match(text):
        feedback = text.partition("User feedback: ")[2].partition("\n\nThe plan is stored at")[0]
        return Result(text, None, True, status="refused", replies=(("", feedback),))
    if status == "cancelled" or (tool == _SHELL and _STOPPED.match(text)):
        cut_short = "unfinished"
    elif tool == _SHELL and (footer := _FOOTER.search(text, max(len(text) - _FOOTER_CHARS, 0))):
        code = int(footer[1]) if footer[1] else None if failed or footer[2] else 0
        cut_short = "unfinished" if footer[2] else None
        text = text.removeprefix("Output: ").partition("\nProcess Group PGID: ")[0]
    return Result(text, code, failed, status=cut_short)


def _without_context(text: str) -> str:
    """Inside the tag, `<` is escaped."""
    first, *rest = text.split("<hook_context>")
    parts = (part.partition("</hook_context>") for part in rest)
    return first + "".join(
        after if closed else f"<hook_context>{all}" for all, closed, after in parts
    )
