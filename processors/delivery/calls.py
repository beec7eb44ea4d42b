"""What a tool call's result says, as far as delivery cares."""

from yesterlog.events.bodies.sessions import Tool
from yesterlog.projections.code.parsing import command_of
from yesterlog.projections.commands.errors import shows_error


def exit_status_failed(tool: Tool) -> bool | None:
    """None where the client reports no exit status."""
    return tool.outcome == "failed" or (None if tool.exit_code is None else False)


def is_failure(tool: Tool, output: str) -> bool:
    """A command that ran to its end and went wrong, even if a pipe hid that."""
    script, finished = command_of(tool), tool.outcome in ("passed", "failed")
    return (
        bool(script) and finished and shows_error(script, output, failed=exit_status_failed(tool))
    )
