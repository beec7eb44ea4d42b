"""How a call ended, and the words in which clients say that it has no result of its own."""

import re
from typing import Literal

Outcome = Literal["passed", "failed", "refused", "unfinished"]
Status = Literal["refused", "unfinished"]

NO_RESULT = "[no result was recorded]"

_REFUSED = re.compile(
    r"""(?:Error:\ |<tool_use_error>|\n?Script\ error:\n)?(?:
      The\ user\ (?:doesn.t\ want\ to|rejected\ permission|dismissed\ this|has\ specified\ a\ rule)
    | User\ (?:rejected|declined|denied)
    | Permission\ (?:to\ use|for\ this)\b[\s\S]{0,2000}?\ (?:been|was)\ denied
    | Claude\ requested\ permissions | This\ (?:Bash\ )?command\ [^\n]{0,200}requires?\ approval
    | (?:Hook\ )?PreToolUse:\S+\ (?:denied|hook) | BLOCKED\b | Command\ blocked\ by
    | [^\n]{0,200}?Blocked\ by\ a\ Yesterlog\ guard
    | [^\n]{0,2000}?rejected\ by\ (?:the\ )?user
    | [^\n]{0,2000}?This\ action\ was\ rejected\ due\ to
    )""",
    re.VERBOSE,
)
_CUT_SHORT = re.compile(
    r"""(?:Error:\ |<tool_use_error>)?(?:
      \[no\ result\ was\ recorded\] | Cancelled:\ parallel | Sibling\ tool\ call\ errored
    | Tool\ execution\ (?:was\ )?(?:aborted|interrupted) | Interrupted\ by\ user
    | (?:Wall\ time:[^\n]*\n)?aborted\b
    | (?:Exit\ code:?\ -?\d+\n)?(?:\[Request\ interrupted|[Cc]ommand\ timed\ out)
    )""",
    re.VERBOSE,
)
_STILL_RUNNING = re.compile(
    r"""Command\ (?:running\ in\ (?:the\ )?background|was\ manually\ backgrounded
    | [^\n]{0,200}?moved\ to\ the\ background)
    | (?:(?:Chunk\ ID|Wall\ time):[^\n]*\n){0,2}(?:Process|Script)\ running\ with\ \w+\ ID""",
    re.VERBOSE,
)
_STOPPED_AT_THE_END = re.compile(
    r"^(?:Command timed out after [^\n]*|<error>Command was aborted before completion</error>"
    r"|<(?:bash|shell)_metadata>\n[^<]*(?:exceeding timeout|User aborted)[^<]*</\w+>)\s*\Z",
    re.MULTILINE,
)


def stated_status(text: str, *, failed: bool, exit_code: int | None) -> Status | None:
    """What a result's text says. A call that succeeded may print a refusal without being one."""
    if failed and exit_code is None and _REFUSED.match(text):
        return "refused"
    if _STILL_RUNNING.match(text) or (failed and _CUT_SHORT.match(text)):
        return "unfinished"
    # Every decoding of a tool step comes here, and few texts hold either word.
    end = text[-500:]
    may_say_so = "Command " in end or "_metadata>" in end
    return "unfinished" if may_say_so and _STOPPED_AT_THE_END.search(end) else None
