"""Whether a tool call was a command that went wrong, and how."""

from yesterlog.events.bodies.sessions import Tool
from yesterlog.projections.code.parsing import command_of
from yesterlog.projections.commands.errors import Error, errors_of, shows_error


def exit_status_failed(tool: Tool) -> bool | None:
    """None where the client reports no exit status."""
    return tool.outcome == "failed" or (None if tool.exit_code is None else False)


def is_failure(tool: Tool, output: str) -> bool:
    """A command that ran to its end and went wrong, even if a pipe hid that."""
    script, finished = command_of(tool), tool.outcome in ("passed", "failed")
    return (
        bool(script) and finished and shows_error(script, output, failed=exit_status_failed(tool))
    )


def errors_in(tool: Tool, output: str) -> list[Error]:
    """Those of a command that ran to its end and went wrong."""
    if tool.outcome in ("passed", "failed") and (script := command_of(tool)):
        return errors_of(script, output, failed=exit_status_failed(tool))
    return []
