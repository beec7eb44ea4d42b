"""why. A running daemon answers it, which saves loading the library."""

from __future__ import annotations

import json
import os
from argparse import ArgumentParser, Namespace
from datetime import datetime

from yesterlog.api.cli.options import add_project, open_memory, positive
from yesterlog.api.cli.terminal import local_time, one_line, say, say_json_line, short_id, warn
from yesterlog.api.ipc import client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SECONDS = 20
_EVIDENCE = {
    "edit": "the edit itself",
    "vote": "this session wrote other lines of the same commit",
    "commit": "this session made the commit",
    "subagent": "a subagent of this session worked on it at the time",
}


def why_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="PATH:LINE[-END], PATH or a commit")
    add_project(parser)
    parser.add_argument("-n", type=positive, default=10, help="at most N answers (default: 10)")
    parser.add_argument("--code", help="the text of the lines, if the file is not at hand")
    parser.add_argument("--include-private", action="store_true", help="count private steps too")


def why_command(args: Namespace) -> None:
    found = _ask(args)
    if args.json:
        say_json_line(json.dumps(found, ensure_ascii=False, separators=(",", ":")).encode())
        return
    for answer in found["answers"]:
        _say_answer(answer)
    if not found["answers"]:
        say("Not known: no recorded session can be tied to this.")
    for note in found["notes"]:
        warn(note)


def _ask(args: Namespace) -> Any:
    asked = {"code": args.code, "limit": args.n, "include_private": args.include_private}
    here, project = os.getcwd(), args.project
    if isinstance(project, str):
        place = {"project": project, "checkout": here}
    else:
        if project and f"{here}/".startswith(f"{os.path.realpath(project)}/"):
            project = None  # paths start where the user is
        place = {"folder": str(project or here)}
    if not any(name.startswith("OTEL_") for name in os.environ) and args.n <= 10_000:
        arguments = {"target": args.target, **place, **asked}
        if warm := client.call(client.home_from_environment(), "why", arguments, _SECONDS):
            return warm
    import msgspec

    with open_memory() as memory:
        return msgspec.to_builtins(memory.why(args.target, project=project, **asked))


def _say_answer(answer: dict[str, Any]) -> None:
    about = (
        answer["session"] and f"session {answer['session']}",
        answer["agent"],
        answer["author"] and f"for {answer['author']}",
        answer["branch"] and f"on {answer['branch']}",
    )
    say(
        (short_id(answer["step"]), "cyan"),
        local_time(datetime.fromisoformat(answer["at"])),
        (" · ".join(one_line(label, 60) for label in about if label), "dim"),
    )
    commit = answer["commit"] and f"{answer['commit'][:10]} {answer['subject']}"
    _say_fact("lines", _spans(answer["lines"]))
    _say_fact("request", answer["request"])
    _say_fact("reason", answer["reason"] if answer["reason"] != answer["request"] else None)
    _say_fact("commit", commit)
    _say_fact("evidence", _EVIDENCE[answer["evidence"]])
    for attempt in answer["undone"]:
        steps = f"{short_id(attempt['step'])}, by {short_id(attempt['undone_by'])}"
        _say_fact("undone", f"{steps}: {attempt['reason']}" if attempt["reason"] else steps)
        for line in attempt["diff"]:
            say(" " * 10, (line, {"+": "green", "-": "red"}.get(line[0], "dim")))
    say()


def _say_fact(name: str, text: str | None) -> None:
    if text:
        say((f"  {name:<8}", "bold"), one_line(text, 400))


def _spans(lines: list[int]) -> str:
    present = set(lines)
    firsts = (line for line in lines if line - 1 not in present)
    lasts = (line for line in lines if line + 1 not in present)
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
