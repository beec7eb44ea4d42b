"""The public facade. Each method is an operation, given this memory's `Home`."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from yesterlog.api.home import Home
from yesterlog.api.operations import (
    audit,
    authority,
    capture,
    checkouts,
    choices,
    compare,
    delivery,
    dreams,
    erasure,
    events,
    export,
    extraction,
    guards,
    habits,
    imports,
    items,
    learning,
    lessons,
    lineage,
    maintenance,
    memories,
    pages,
    projects,
    promotion,
    recall,
    record,
    repair,
    salvage,
    secrets,
    sessions,
    share,
    team,
    why,
)
from yesterlog.api.settings import Settings, default_home, load_settings
from yesterlog.api.spans import in_span
from yesterlog.events.clock import Clock, utc_now

P = ParamSpec("P")
R = TypeVar("R")


def _method(
    operation: Callable[Concatenate[Home, P], R],
) -> Callable[Concatenate["Memory", P], R]:
    """Adds what every operation gets: a span, repair of a damaged projection, plain disk errors."""

    def call(memory: "Memory", /, *args: Any, **kwargs: Any) -> Any:
        home, subject = memory._home, args[0] if args else kwargs.get("query")
        work = functools.partial(operation, home, *args, **kwargs)
        return in_span(operation.__name__, home.log, subject, lambda: home.run(work))

    def iterate(memory: "Memory", /, *args: Any, **kwargs: Any) -> Any:
        with memory._home.explaining_disk_errors():
            yield from call(memory, *args, **kwargs)

    method = iterate if inspect.isgeneratorfunction(operation) else call
    return functools.update_wrapper(method, operation)


class Memory:
    """A user's memory: `with Memory.open() as memory: ...`. Safe to share between threads."""

    def __init__(self, home: Path, settings: Settings, clock: Clock = utc_now) -> None:
        self.home = home
        self.settings = settings
        self._home = Home(home, settings, clock)

    @classmethod
    def open(
        cls,
        home: str | os.PathLike[str] | None = None,
        *,
        settings: Settings | None = None,
        clock: Clock = utc_now,
    ) -> Self:
        """Open a home, creating it if need be. The default is `$YESTERLOG_HOME` or ~/.yesterlog."""
        folder = (default_home() if home is None else Path(os.path.expanduser(home))).absolute()
        return cls(folder, settings or load_settings(folder), clock)

    def close(self) -> None:
        self._home.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Steps and sessions
    record = _method(record.record)
    import_paths = _method(imports.import_paths)
    find_history = _method(imports.find_history)
    event = _method(events.event)
    events = _method(events.events)
    show = _method(sessions.show)
    timeline = _method(sessions.timeline)
    thread = _method(sessions.thread)
    episodes = _method(sessions.episodes)
    episode = _method(sessions.episode)
    checkpoint = _method(sessions.checkpoint)
    end_session = _method(sessions.end_session)
    sessions = _method(sessions.sessions)
    project_key = _method(capture.project_key)
    switch = _method(capture.switch)
    choices = _method(choices.choices)
    is_on = _method(capture.is_on)
    capture = _method(capture.capture)

    # Projects
    project_links = _method(projects.project_links)
    link_projects = _method(projects.link_projects)
    unlink_project = _method(projects.unlink_project)

    # Search
    facets = _method(recall.facets)
    recall = _method(recall.recall)
    projects = _method(pages.projects)
    memory_page = _method(pages.memory_page)
    session_page = _method(pages.session_page)

    # Code
    why = _method(why.why)

    # Memories
    remember = _method(memories.remember)
    correct = _method(memories.correct)
    retract = _method(memories.retract)
    pin = _method(memories.pin)
    unpin = _method(memories.unpin)
    memories = _method(memories.memories)
    check_checkouts = _method(checkouts.check_checkouts)
    history = _method(lineage.history)
    diff = _method(lineage.diff)
    restore = _method(lineage.restore)
    extract = _method(extraction.extract)
    consult_model = _method(extraction.consult_model)
    summarize = _method(extraction.summarize)
    last_summary = _method(extraction.last_summary)
    known_fix = _method(extraction.known_fix)
    project_commands = _method(habits.project_commands)
    recurring_errors = _method(habits.recurring_errors)
    repeated_requests = _method(habits.repeated_requests)
    extraction_status = _method(extraction.extraction_status)
    model_status = _method(extraction.model_status)
    dream = _method(dreams.dream)
    dream_when_due = _method(dreams.dream_when_due)
    replay_dream = _method(dreams.replay_dream)
    undo = _method(dreams.undo)
    approve = _method(dreams.approve)
    dream_runs = _method(dreams.dream_runs)
    dream_run = _method(dreams.dream_run)
    conflicts = _method(dreams.conflicts)
    dismiss_conflict = _method(dreams.dismiss_conflict)

    # What agents may do
    find_within = _method(authority.find_within)
    user_asked = _method(authority.user_asked)
    suggest_change = _method(authority.suggest_change)

    # Lessons
    learn = _method(learning.learn)
    learn_plan = _method(learning.learn_plan)
    learn_unattended = _method(learning.learn_unattended)
    default_learner = _method(learning.default_learner)
    learn_when_due = _method(extraction.learn_when_due)
    learn_quoted = _method(lessons.learn_quoted)
    learn_backlog = _method(lessons.learn_backlog)
    learn_batch = _method(lessons.learn_batch)
    learn_reply = _method(lessons.learn_reply)
    suggestions = _method(lessons.suggestions)
    accept = _method(lessons.accept)
    dismiss = _method(lessons.dismiss)
    promote = _method(promotion.promote)

    # What agents are told
    resume = _method(delivery.resume)
    context_for_prompt = _method(delivery.context_for_prompt)
    context_for_subagent = _method(delivery.context_for_subagent)
    context_after_call = _method(delivery.context_after_call)
    backtest = _method(delivery.backtest)
    context_for_failure = _method(delivery.context_for_failure)
    context_after_compaction = _method(delivery.context_after_compaction)
    warm_up = _method(delivery.warm_up)
    record_delivery = _method(audit.record_delivery)
    track_records = _method(audit.track_records)
    audit = _method(audit.audit)

    # Guards
    guard = _method(guards.guard)
    unguard = _method(guards.unguard)
    proposed_guard = _method(guards.proposed_guard)
    refusal_of = _method(guards.refusal_of)
    record_refusal = _method(guards.record_refusal)
    mark_guards = _method(guards.mark_guards)
    guards = _method(guards.guards)

    # The key-value store
    write_items = _method(items.write_items)
    item = _method(items.item)
    item_namespaces = _method(items.item_namespaces)
    item_history = _method(items.item_history)
    restore_item = _method(items.restore_item)
    restore_items = _method(items.restore_items)
    items = _method(items.items)

    # Erasing and copying
    forget = _method(erasure.forget)
    find_secrets = _method(secrets.find_secrets)
    prune = _method(erasure.prune)
    finish_erasures = _method(erasure.finish_erasures)
    backup = _method(export.backup)
    trajectories = _method(export.trajectories)
    export_letta = _method(export.export_letta)
    export_trace = _method(export.export_trace)
    needs_repair = _method(repair.needs_repair)
    repair = _method(repair.repair)
    salvage = _method(salvage.salvage)

    # Teams
    stop_sharing = _method(share.stop_sharing)
    keep_sharing = _method(share.keep_sharing)
    share = _method(share.share)
    team_init = _method(team.team_init)
    team_join = _method(team.team_join)
    team_leave = _method(team.team_leave)
    team_sync = _method(team.team_sync)
    team_status = _method(team.team_status)
    keep_relaying = _method(team.keep_relaying)

    # The log and its projections
    catch_up = _method(maintenance.catch_up)
    index = _method(maintenance.index)
    embed = _method(maintenance.embed)
    status = _method(maintenance.status)
    replay = _method(maintenance.replay)
    verify = _method(maintenance.verify)
    missing_for_vectors = _method(maintenance.missing_for_vectors)
    query = _method(compare.query)
    compare = _method(compare.compare)


# These serve the daemon, the hooks and the commands, and may change. All others stay compatible.
INTERNAL_METHODS = frozenset(
    {"capture", "extraction_status", "finish_erasures", "index", "keep_relaying"}
    | {"find_within", "suggest_change", "user_asked"}
    | {"default_learner", "learn_plan", "learn_quoted", "learn_when_due"}
    | {"mark_guards", "record_refusal", "refusal_of"}
    | {"keep_sharing", "check_checkouts", "missing_for_vectors", "model_status", "warm_up"}
)
