"""The public facade. Each method is an operation, given this memory's `Home`."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from yesterlog.api import operations
from yesterlog.api.home import Home
from yesterlog.api.settings import Settings, default_home, load_settings
from yesterlog.api.spans import in_span
from yesterlog.events.clock import Clock, utc_now

P = ParamSpec("P")
R = TypeVar("R")


def _method(
    find: Callable[[], Callable[Concatenate[Home, P], R]],
) -> Callable[Concatenate["Memory", P], R]:
    return cast("Callable[Concatenate[Memory, P], R]", _Deferred(find))


class _Deferred:
    """Becomes the method on first use, so that a command imports only the operations it calls."""

    def __init__(self, find: Callable[[], Callable[..., Any]]) -> None:
        self._find = find

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, memory: "Memory | None", owner: type | None = None) -> Any:
        method = _as_method(self._find())
        setattr(self._owner, self._name, method)
        return method.__get__(memory, owner)


def _as_method(operation: Callable[..., Any]) -> Any:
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
    record = _method(lambda: operations.record.record)
    import_paths = _method(lambda: operations.imports.import_paths)
    find_history = _method(lambda: operations.imports.find_history)
    event = _method(lambda: operations.events.event)
    events = _method(lambda: operations.events.events)
    show = _method(lambda: operations.sessions.show)
    timeline = _method(lambda: operations.sessions.timeline)
    thread = _method(lambda: operations.sessions.thread)
    episodes = _method(lambda: operations.sessions.episodes)
    episode = _method(lambda: operations.sessions.episode)
    checkpoint = _method(lambda: operations.sessions.checkpoint)
    end_session = _method(lambda: operations.sessions.end_session)
    sessions = _method(lambda: operations.sessions.sessions)
    project_key = _method(lambda: operations.capture.project_key)
    switch = _method(lambda: operations.capture.switch)
    choices = _method(lambda: operations.choices.choices)
    is_on = _method(lambda: operations.capture.is_on)
    capture = _method(lambda: operations.capture.capture)

    # Projects
    project_links = _method(lambda: operations.projects.project_links)
    link_projects = _method(lambda: operations.projects.link_projects)
    unlink_project = _method(lambda: operations.projects.unlink_project)

    # Search
    facets = _method(lambda: operations.recall.facets)
    recall = _method(lambda: operations.recall.recall)
    projects = _method(lambda: operations.pages.projects)
    memory_page = _method(lambda: operations.pages.memory_page)
    session_page = _method(lambda: operations.pages.session_page)

    # Code
    why = _method(lambda: operations.why.why)

    # Memories
    remember = _method(lambda: operations.memories.remember)
    correct = _method(lambda: operations.memories.correct)
    retract = _method(lambda: operations.memories.retract)
    pin = _method(lambda: operations.memories.pin)
    unpin = _method(lambda: operations.memories.unpin)
    memories = _method(lambda: operations.memories.memories)
    check_checkouts = _method(lambda: operations.checkouts.check_checkouts)
    history = _method(lambda: operations.lineage.history)
    diff = _method(lambda: operations.lineage.diff)
    restore = _method(lambda: operations.lineage.restore)
    extract = _method(lambda: operations.extraction.extract)
    consult_model = _method(lambda: operations.extraction.consult_model)
    summarize = _method(lambda: operations.extraction.summarize)
    last_summary = _method(lambda: operations.extraction.last_summary)
    known_fix = _method(lambda: operations.extraction.known_fix)
    project_commands = _method(lambda: operations.habits.project_commands)
    recurring_errors = _method(lambda: operations.habits.recurring_errors)
    repeated_requests = _method(lambda: operations.habits.repeated_requests)
    extraction_status = _method(lambda: operations.extraction.extraction_status)
    model_status = _method(lambda: operations.extraction.model_status)
    dream = _method(lambda: operations.dreams.dream)
    dream_when_due = _method(lambda: operations.dreams.dream_when_due)
    replay_dream = _method(lambda: operations.dreams.replay_dream)
    undo = _method(lambda: operations.dreams.undo)
    approve = _method(lambda: operations.dreams.approve)
    dream_runs = _method(lambda: operations.dreams.dream_runs)
    dream_run = _method(lambda: operations.dreams.dream_run)
    conflicts = _method(lambda: operations.dreams.conflicts)
    dismiss_conflict = _method(lambda: operations.dreams.dismiss_conflict)

    # The viewer
    marks = _method(lambda: operations.marks.marks)
    review_page = _method(lambda: operations.review.review_page)
    decide = _method(lambda: operations.review.decide)
    take_back = _method(lambda: operations.review.take_back)
    promote_in_checkout = _method(lambda: operations.promotion.promote_in_checkout)
    file_list = _method(lambda: operations.source_files.file_list)
    file_page = _method(lambda: operations.source_files.file_page)
    backtest_page = _method(lambda: operations.backtest_page.backtest_page)
    backtest_totals = _method(lambda: operations.backtest_page.backtest_totals)

    # What agents may do
    find_within = _method(lambda: operations.authority.find_within)
    user_asked = _method(lambda: operations.authority.user_asked)
    suggest_change = _method(lambda: operations.authority.suggest_change)

    # Lessons
    learn = _method(lambda: operations.learning.learn)
    learn_plan = _method(lambda: operations.learning.learn_plan)
    learn_unattended = _method(lambda: operations.learning.learn_unattended)
    default_learner = _method(lambda: operations.learning.default_learner)
    learn_when_due = _method(lambda: operations.extraction.learn_when_due)
    learn_quoted = _method(lambda: operations.lessons.learn_quoted)
    learn_backlog = _method(lambda: operations.lessons.learn_backlog)
    learn_batch = _method(lambda: operations.lessons.learn_batch)
    learn_reply = _method(lambda: operations.lessons.learn_reply)
    suggestions = _method(lambda: operations.lessons.suggestions)
    accept = _method(lambda: operations.lessons.accept)
    dismiss = _method(lambda: operations.lessons.dismiss)
    promote = _method(lambda: operations.promotion.promote)

    # What agents are told
    resume = _method(lambda: operations.delivery.resume)
    context_for_prompt = _method(lambda: operations.delivery.context_for_prompt)
    context_for_subagent = _method(lambda: operations.delivery.context_for_subagent)
    context_after_call = _method(lambda: operations.delivery.context_after_call)
    backtest = _method(lambda: operations.delivery.backtest)
    context_for_failure = _method(lambda: operations.delivery.context_for_failure)
    context_after_compaction = _method(lambda: operations.delivery.context_after_compaction)
    warm_up = _method(lambda: operations.delivery.warm_up)
    record_delivery = _method(lambda: operations.audit.record_delivery)
    track_records = _method(lambda: operations.audit.track_records)
    audit = _method(lambda: operations.audit.audit)

    # Guards
    guard = _method(lambda: operations.guards.guard)
    unguard = _method(lambda: operations.guards.unguard)
    proposed_guard = _method(lambda: operations.guards.proposed_guard)
    refusal_of = _method(lambda: operations.guards.refusal_of)
    record_refusal = _method(lambda: operations.guards.record_refusal)
    mark_guards = _method(lambda: operations.guards.mark_guards)
    guards = _method(lambda: operations.guards.guards)

    # The key-value store
    write_items = _method(lambda: operations.items.write_items)
    item = _method(lambda: operations.items.item)
    item_namespaces = _method(lambda: operations.items.item_namespaces)
    item_history = _method(lambda: operations.items.item_history)
    restore_item = _method(lambda: operations.items.restore_item)
    restore_items = _method(lambda: operations.items.restore_items)
    items = _method(lambda: operations.items.items)

    # Erasing and copying
    forget = _method(lambda: operations.erasure.forget)
    find_secrets = _method(lambda: operations.secrets.find_secrets)
    prune = _method(lambda: operations.erasure.prune)
    finish_erasures = _method(lambda: operations.erasure.finish_erasures)
    backup = _method(lambda: operations.export.backup)
    trajectories = _method(lambda: operations.export.trajectories)
    export_letta = _method(lambda: operations.export.export_letta)
    export_trace = _method(lambda: operations.export.export_trace)
    needs_repair = _method(lambda: operations.repair.needs_repair)
    repair = _method(lambda: operations.repair.repair)
    salvage = _method(lambda: operations.salvage.salvage)

    # One person's machines
    stop_syncing = _method(lambda: operations.sync.stop_syncing)
    sync_status = _method(lambda: operations.sync.sync_status)
    keep_syncing = _method(lambda: operations.sync.keep_syncing)
    sync = _method(lambda: operations.sync.sync)

    # Teams
    stop_sharing = _method(lambda: operations.share.stop_sharing)
    keep_sharing = _method(lambda: operations.share.keep_sharing)
    share = _method(lambda: operations.share.share)
    team_init = _method(lambda: operations.team.team_init)
    team_join = _method(lambda: operations.team.team_join)
    team_leave = _method(lambda: operations.team.team_leave)
    team_sync = _method(lambda: operations.team.team_sync)
    team_status = _method(lambda: operations.team.team_status)
    keep_relaying = _method(lambda: operations.team.keep_relaying)

    # The log and its projections
    catch_up = _method(lambda: operations.maintenance.catch_up)
    index = _method(lambda: operations.maintenance.index)
    embed = _method(lambda: operations.maintenance.embed)
    status = _method(lambda: operations.maintenance.status)
    replay = _method(lambda: operations.maintenance.replay)
    verify = _method(lambda: operations.maintenance.verify)
    missing_for_vectors = _method(lambda: operations.maintenance.missing_for_vectors)
    query = _method(lambda: operations.compare.query)
    compare = _method(lambda: operations.compare.compare)


# These serve the daemon, the hooks and the commands, and may change. All others stay compatible.
INTERNAL_METHODS = frozenset(
    {"capture", "extraction_status", "finish_erasures", "index", "keep_relaying"}
    | {"find_within", "keep_syncing", "suggest_change", "user_asked"}
    | {"default_learner", "learn_plan", "learn_quoted", "learn_when_due"}
    | {"review_page", "decide", "take_back", "backtest_page", "backtest_totals"}
    | {"marks", "promote_in_checkout", "file_list", "file_page"}
    | {"mark_guards", "record_refusal", "refusal_of"}
    | {"keep_sharing", "check_checkouts", "missing_for_vectors", "model_status", "warm_up"}
)
