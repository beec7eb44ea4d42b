"""The `recall` command."""

from __future__ import annotations

import argparse
import os
import sys

from yesterlog.api.cli import options
from yesterlog.api.cli.terminal import (
    UsageError,
    local_time,
    one_line,
    say,
    say_json,
    say_table,
    short_id,
    warn,
)
from yesterlog.api.cli.warm_recall import say_warm_json, warm_recall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from yesterlog.projections.recall.results import Explanation, Facets, Hit, Recall

_KINDS = ("memory", "step", "user", "assistant", "tool", "checkpoint")
_NARROWING = (
    *("as_of", "known_at", "since", "until"),
    *("session", "agent", "author", "branch", "kinds", "tags"),
)
_FILTERS = ("project", "all_projects", "include_private", "now", *_NARROWING)
_TOKENS_PER_SHOWN_HIT = 120
_REASONS_SHOWN = 6


def recall_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "query",
        nargs="*",
        metavar="QUERY",
        help="a question, an identifier or pasted text; - reads standard input",
    )
    parser.set_defaults(free_text="query")
    options.add_project(parser)
    add("--all-projects", action="store_true", help="search every project")
    add("-k", type=options.positive, default=10, metavar="N", help="how many hits (default: 10)")
    add("--by", choices=("step", "session"), default="step", help="one hit per step or session")
    add("--budget", type=options.positive, metavar="TOKENS", help="cap the hits' text in all")
    add("--explain", action="store_true", help="show the plan, and why each hit scored as it did")
    add("--facets", action="store_true", help="count the matches by session, author, tag and so on")
    filters = parser.add_argument_group("filters")
    add = filters.add_argument
    options.add_bound(filters, "as_of", "hide what happened after this time")
    options.add_bound(filters, "known_at", "hide what was recorded after this time")
    options.add_bound(filters, "since", "only from this time on")
    options.add_bound(filters, "until", "only up to this time")
    counted_from = "the time that 'yesterday' and recency count from"
    add("--now", type=options.timestamp, metavar="TIME", help=counted_from)
    for label in ("session", "agent", "author", "branch"):
        add(f"--{label}", help=f"only this {label}")
    add("--kind", dest="kinds", action="append", choices=_KINDS, help="only this kind; repeatable")
    add("--tag", dest="tags", action="append", metavar="TAG", help="only with this tag; repeatable")
    add("--include-private", action="store_true", help="also what is private, sensitive or secret")


def recall_command(args: argparse.Namespace) -> None:
    query = " ".join(args.query)
    if args.query == ["-"]:
        query = sys.stdin.buffer.read().decode(errors="replace")
    if not args.query and not args.facets:
        raise UsageError("say what to recall")
    filters: dict[str, Any] = {name: getattr(args, name) for name in _FILTERS}
    if args.session:
        with options.open_memory() as memory:
            filters["session"] = options.full_session_id(memory, args.session)
    if args.facets:
        with options.open_memory() as memory:
            (say_json if args.json else _show_facets)(memory.facets(query, **filters))
        return
    # A screen holds less than a model's context does.
    budget = args.budget or (None if args.json else args.k * _TOKENS_PER_SHOWN_HIT)
    asked: dict[str, Any] = dict(filters, k=args.k, by=args.by, budget=budget, explain=args.explain)
    result = warm = warm_recall(query, **asked)
    if warm is None:
        # Or importing NumPy starts threads that spin on the cores on which the model loads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        with options.open_memory() as memory:
            result = memory.recall(query, **asked)
    for note in result.notes:
        warn(note)
    if args.json:
        (say_warm_json if warm else say_json)(result)
    else:
        _show(result, args.all_projects)
        if not result.hits:
            _explain_no_hits(args)


def _explain_no_hits(args: argparse.Namespace) -> None:
    from yesterlog.api.cli.hints import explain_empty

    if any(getattr(args, name) for name in _NARROWING):
        usual = "Nothing matches with these filters."
    elif args.all_projects:
        usual = "Nothing is known about that. Try other words."
    else:
        usual = "Nothing is known about that in this project; --all-projects searches everywhere."
    with options.open_memory() as memory:
        explain_empty(
            memory, args.project, usual, whole_home=args.all_projects, also="--all-projects"
        )


def _show(result: Recall, all_projects: bool) -> None:
    if result.explanation:
        _show_plan(result.explanation, result.confidence)
    for hit in result.hits:
        _show_hit(hit, all_projects)


def _show_hit(hit: Hit, with_project: bool) -> None:
    what = f"memory ({hit.memory_kind}, from the {hit.origin})" if hit.memory_kind else hit.role
    labels = [
        hit.author,
        hit.agent,
        hit.session and f"session {hit.session}",
        hit.side_branch and f"on {hit.side_branch}",
        "personal" if not hit.project else with_project and hit.project,
        hit.privacy != "open" and hit.privacy,
        "abandoned" in hit.tags and "abandoned",
    ]
    failed = "failed" if hit.failed else ""
    about = " · ".join(one_line(label, 60) for label in labels if isinstance(label, str) and label)
    say(
        (short_id(hit.id), "cyan"),
        local_time(hit.at),
        (what or "", "bold"),
        (failed, "red"),
        (about, "dim"),
    )
    if hit.tool and not hit.text.startswith(hit.tool.removesuffix("…")):
        say(("  $ " + one_line(hit.tool), "dim"))
    for line in hit.text.splitlines():
        if line.strip():
            say("  " + line)
    if hit.superseded_by:
        say((f"  superseded by {short_id(hit.superseded_by)}", "yellow"))
    if hit.stale:
        say((f"  stale: the code no longer has {one_line(', '.join(hit.stale))}", "yellow"))
    if hit.conflicts_with:
        say((f"  may conflict with {', '.join(map(short_id, hit.conflicts_with))}", "yellow"))
    if hit.why:
        parts = [f"{name} {part:+.2f}" for name, part in list(hit.why.items())[:_REASONS_SHOWN]]
        say((f"  score {hit.score:.2f}: {', '.join(parts)}", "dim"))
    say()


def _show_plan(explanation: Explanation, confidence: float) -> None:
    terms = ", ".join(f"{term} ({count:,})" for term, count in explanation.terms.items())
    sources = ", ".join(f"{name} {count}" for name, count in explanation.candidates.items())
    lines = {
        "plan": explanation.plan,
        "terms": one_line(terms, 400),
        "period": " to ".join(map(local_time, explanation.period or ())),
        "entities": ", ".join(explanation.entities),
        "eligible": f"{explanation.eligible:,}",
        "candidates": sources,
        "confidence": f"{confidence:.2f}",
    }
    for name, value in lines.items():
        if value:
            say((f"{name}:", "bold"), value)
    say()


def _show_facets(facets: Facets) -> None:
    rows = [
        (facet, value or "(personal)", f"{count:,}")
        for facet in facets.__struct_fields__[1:]
        for value, count in getattr(facets, facet).items()
    ]
    say_table(("facet", "value", "count"), [("all", "", f"{facets.total:,}"), *rows])
