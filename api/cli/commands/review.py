"""`suggestions`, `accept` and `dismiss`."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from typing import TYPE_CHECKING

from yesterlog.api.cli import options
from yesterlog.api.cli.commands.memories import scope_labels
from yesterlog.api.cli.hints import explain_empty
from yesterlog.api.cli.terminal import (
    counted,
    local_time,
    one_line,
    say,
    say_json,
    short_id,
    warn,
)
from yesterlog.events.errors import InvalidInput

if TYPE_CHECKING:
    from yesterlog.api.memory import Memory
    from yesterlog.processors.learning.lessons.results import Quotation, Suggestion

_QUOTES_SHOWN = 3


def suggestions_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_project(parser)
    parser.add_argument("--list", action="store_true", help="only list them, also on a terminal")


def suggestions_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        found = memory.suggestions(project=args.project)
        if args.json:
            say_json({"suggestions": found})
        elif not found:
            usual = "Nothing waits for review. `yesterlog learn` looks for lessons."
            explain_empty(memory, args.project, usual)
        elif sys.stdin.isatty() and sys.stdout.isatty() and not args.list:
            _review(memory, found)
        else:
            for suggestion in found:
                _say_suggestion(memory, suggestion, quotes=1)
            warn("Decide with `yesterlog accept ID...` and `yesterlog dismiss ID...`.")


def add_ids(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="an id, or any unique start of it")
    options.accept_project(parser)


accept_arguments = dismiss_arguments = add_ids


def accept_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        _report(args, "Accepted", memory.accept(args.ids))


def dismiss_command(args: argparse.Namespace) -> None:
    with options.open_memory() as memory:
        _report(args, "Dismissed", memory.dismiss(args.ids))


def _say_quotation(quote: Quotation) -> None:
    who = one_line(quote.author or "", 40) if quote.origin == "user" else ""
    said = f"{who or quote.origin}: “{one_line(quote.text, 200)}”"
    say(" ", (short_id(quote.step), "cyan"), (local_time(quote.at), "dim"), said)


def _review(memory: Memory, found: list[Suggestion]) -> None:
    """Each decision is stored at once, so quitting loses none."""
    from yesterlog.api.cli.keys import read_key

    done: Counter[str] = Counter()
    for number, suggestion in enumerate(found, 1):
        say((f"\n{number} of {len(found)}", "bold"))
        _say_suggestion(memory, suggestion, quotes=_QUOTES_SHOWN)
        key = read_key("[a]ccept  [e]dit  [d]ismiss  [s]kip  [q]uit ", "aedsq")
        if key in ("q", ""):
            break
        try:
            done[_decide(memory, suggestion, key)] += 1
        except InvalidInput as error:  # such as one that an earlier decision has replaced
            warn(str(error))
    left = len(found) - done["accepted"] - done["dismissed"]
    say(f"\nAccepted {done['accepted']}, dismissed {done['dismissed']}, left {left}.")
    if done["accepted"]:
        say("`yesterlog promote ID...` also writes a lesson into the project's rules file.")


def _decide(memory: Memory, suggestion: Suggestion, key: str) -> str:
    from yesterlog.api.cli.keys import edit_line

    if key == "d":
        memory.dismiss([suggestion.id])
        return "dismissed"
    text = edit_line(suggestion.text) if key == "e" else suggestion.text
    if key == "s" or not text:
        return "skipped"
    if text == suggestion.text:
        memory.accept([suggestion.id])
    else:
        memory.correct(suggestion.id, text)
    return "accepted"


def _say_suggestion(memory: Memory, suggestion: Suggestion, *, quotes: int) -> None:
    labels = [
        suggestion.kind,
        "" if suggestion.origin == "user" else f"from {suggestion.origin}",
        *scope_labels(suggestion),
        counted(len(suggestion.sessions), "session") if suggestion.sessions else "",
    ]
    about = f"[{', '.join(filter(None, labels))}]"
    say((short_id(suggestion.id), "cyan"), one_line(suggestion.text, 2000), (about, "dim"))
    for quote in suggestion.quotes[-quotes:]:
        _say_quotation(quote)
    for id in suggestion.replaces:
        say(" ", (f"Replaces {short_id(id)}:", "yellow"), one_line(memory.show(id).text, 200))


def _report(args: argparse.Namespace, verb: str, ids: list[str]) -> None:
    if args.json:
        say_json({"ids": ids})
    else:
        say(verb, *((short_id(id), "cyan") for id in ids))
