"""sessions and show."""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from collections import Counter

import msgspec

from yesterlog.api.cli.hints import explain_empty
from yesterlog.api.cli.options import (
    accept_project,
    add_project,
    full_session_id,
    open_memory,
    positive,
)
from yesterlog.api.cli.terminal import (
    local_time,
    one_line,
    say,
    say_json,
    say_table,
    short_id,
    warn,
)
from yesterlog.api.memory import Memory
from yesterlog.events.errors import NotFound
from yesterlog.processors.learning.episodes.episode import Episode
from yesterlog.projections.episodic.entries import Entry, Session

_NEIGHBOUR_CHARS = 300
_EPISODE_CHARS = 500
_SHOWN_BY_DEFAULT = 50


def sessions_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("--all-projects", action="store_true", help="list every project's")
    parser.add_argument("-n", type=positive, help="at most N (default: 50; with --json, all)")
    parser.add_argument("--include-private", action="store_true", help="count private steps too")
    parser.add_argument("--episodes", action="store_true", help="also each session's episodes")


def sessions_command(args: Namespace) -> None:
    with open_memory() as memory:
        sessions = memory.sessions(
            project=args.project,
            limit=args.n or (None if args.json else _SHOWN_BY_DEFAULT),
            include_private=args.include_private,
            all_projects=args.all_projects,
        )
        if not sessions and not args.json:
            usual = "No sessions here. Try --all-projects, or `yesterlog import`."
            explain_empty(
                memory, args.project, usual, whole_home=args.all_projects, also="--all-projects"
            )
        episodes = [
            memory.episodes(s.id, project=s.project, include_private=args.include_private)
            for s in (sessions if args.episodes or not args.json else ())
        ]
    if args.json:
        rows = [msgspec.structs.asdict(session) for session in sessions]
        for row, own in zip(rows, episodes, strict=False):
            row["episodes"] = own
        say_json({"sessions": rows})
    elif sessions:
        if args.episodes:
            _say_outlines(sessions, episodes)
        else:
            _say_sessions(sessions, episodes, with_project=args.all_projects)
        if args.n is None and len(sessions) == _SHOWN_BY_DEFAULT:
            warn(f"The last {_SHOWN_BY_DEFAULT} sessions; -n shows more.")


def _say_outlines(sessions: list[Session], episodes: list[list[Episode]]) -> None:
    for session, own in zip(sessions, episodes, strict=True):
        say((one_line(f"Session {session.id}"), "bold"), (one_line(session.project), "dim"))
        for episode in own:
            _say_episode(episode)


def _say_sessions(
    sessions: list[Session], episodes: list[list[Episode]], *, with_project: bool
) -> None:
    header = ("last active", "session", "agent", "steps", "episodes", "request", "project")
    rows = [
        (
            *(local_time(s.last_at), s.id, s.agent or "", str(s.steps)),
            ", ".join(f"{n} {ending}" for ending, n in Counter(e.ending for e in own).items()),
            *(one_line(s.title, 60), s.project),
        )
        for s, own in zip(sessions, episodes, strict=True)
    ]
    columns = slice(None if with_project else -1)
    say_table(header[columns], [row[columns] for row in rows])


def show_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="an event's or a session's id, or its start")
    accept_project(parser)
    parser.add_argument(
        "-C", "--around", type=positive, metavar="N", help="also the N steps before and after"
    )
    parser.add_argument("--include-private", action="store_true", help="show private steps too")
    parser.add_argument("--episodes", action="store_true", help="only the episodes, not the steps")


def show_command(args: Namespace) -> None:
    with open_memory() as memory:
        entries = memory.thread(args.id, include_private=args.include_private)
        wanted = None if entries else _find(memory, args)
        if not (entries or wanted):
            session = full_session_id(memory, args.id)
            entries = memory.thread(session, include_private=args.include_private)
            if not entries:
                raise NotFound(f"no event or session has the id {args.id!r}")
        if wanted and args.around:
            entries = memory.timeline(
                wanted.id,
                before=args.around,
                after=args.around,
                include_private=args.include_private,
            )
        episodes = _episodes(memory, wanted, entries, args.include_private)
    if args.json:
        timeline = [] if args.episodes else entries
        say_json({"entry": wanted, "timeline": timeline, "episodes": episodes})
    elif args.episodes or wanted:
        for entry in () if args.episodes else entries or filter(None, [wanted]):
            _say_entry(entry, in_full=entry == wanted)
        for episode in episodes:
            _say_episode(episode)
    else:
        starting = {episode.first_step: episode for episode in episodes}
        for entry in entries:
            if entry.id in starting:
                _say_episode(starting[entry.id])
            _say_entry(entry, in_full=False)


def _episodes(
    memory: Memory, wanted: Entry | None, entries: list[Entry], private: bool
) -> list[Episode]:
    if wanted:
        return list(filter(None, [memory.episode(wanted.id, include_private=private)]))
    return memory.episodes(entries[0].session or "", include_private=private)


def _say_episode(episode: Episode) -> None:
    say(
        ("Episode", "bold"),
        (short_id(episode.id), "yellow"),
        (local_time(episode.first_at), "dim"),
        (episode.ending, "cyan"),
    )
    for label, text in episode.parts():
        say((f"  {label:7}", "dim"), (one_line(text, _EPISODE_CHARS), ""))
    say()


def _find(memory: Memory, args: Namespace) -> Entry | None:
    try:
        memory.event(args.id)
    except NotFound:
        return None
    return memory.show(args.id, include_private=args.include_private)


def _say_entry(entry: Entry, *, in_full: bool) -> None:
    tool = entry.tool
    say(
        (short_id(entry.id), "yellow"),
        (local_time(entry.at), "dim"),
        (one_line(tool.name if tool else entry.role or entry.kind), "bold"),
        (f"exit {tool.exit_code}" if tool and tool.exit_code else "", "red"),
        ("abandoned" if "abandoned" in entry.tags else "", "red"),
        (one_line(entry.author or entry.agent or ""), "cyan"),
        (one_line(f"in {entry.session}") if in_full and entry.session else "", "dim"),
        (one_line(f"on {entry.branch}") if in_full and entry.branch else "", "dim"),
    )
    if tool and tool.input is not None:
        _say_indented(json.dumps(tool.input, ensure_ascii=False), "dim", in_full)
    _say_indented(entry.title or "", "bold", in_full)
    _say_indented(entry.text, "", in_full)
    say()


def _say_indented(text: str, style: str, in_full: bool) -> None:
    if text:
        say((textwrap.indent(text if in_full else one_line(text, _NEIGHBOUR_CHARS), "  "), style))
