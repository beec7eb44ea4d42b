"""Checks a home: its daemon, its lag and its models."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from yesterlog.api.clients.common.findings import Diagnosis
from yesterlog.api.clients.registry import CLIENTS
from yesterlog.api.ipc import client, control, files
from yesterlog.api.memory import Memory
from yesterlog.api.operations.maintenance import Status
from yesterlog.api.settings import SETTINGS_FILE, Settings
from yesterlog.events.errors import InvalidInput, YesterlogError
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.live_projections import VECTOR


def check_home(home: Path, project: ProjectRef) -> list[Diagnosis]:
    findings = list(_daemon(home))
    try:
        with Memory.open(home) as memory:
            status = memory.status(digests=False)
            findings += _switches(memory, project)
            findings += _lag(status)
            findings += _upgrade(memory)
            findings += _sync(memory)
            findings += [_embedding_model(memory, status), _language_model(memory, status)]
    except (YesterlogError, OSError) as error:
        fix = "Repair what it names. For a damaged log, see `yesterlog salvage --help`."
        findings.append(Diagnosis("fault", "home", str(error), fix))
    return findings


def _daemon(home: Path) -> Iterator[Diagnosis]:
    restart = "Run `yesterlog stop`, then `yesterlog serve --detach`."
    if report := client.ping(home, control.SECONDS_UNTIL_FROZEN):
        for problem in report["problems"]:
            fix = f"Remove the cause; {home / files.LOG} has more. {restart}"
            yield Diagnosis("fault", "daemon", f"It has a problem {problem}", fix)
        if not report["problems"]:
            yield Diagnosis("ok", "daemon", f"Process {report['pid']} answers.")
    elif (pid := files.lock_holder(home)) is not None:
        yield Diagnosis("fault", "daemon", f"Process {pid} does not answer.", restart)
    elif reason := control.last_failure(home):
        fix = "Remove the cause, then run `yesterlog serve --detach`."
        yield Diagnosis("fault", "daemon", f"Its last start failed: {reason}", fix)
    elif _any_client_uses_http():
        fix = "Run `yesterlog serve --detach --idle 0`, or `yesterlog setup --transport stdio`."
        yield Diagnosis("warning", "daemon", "Not running, and MCP over HTTP cannot start it.", fix)
    else:
        yield Diagnosis("ok", "daemon", "Not running; the next hook starts it.")
    if spooled := len(list((home / files.SPOOL).glob("*"))):
        yield Diagnosis("warning", "daemon", f"Hook calls in the spool: {spooled:,}.", restart)


def _any_client_uses_http() -> bool:
    with suppress(InvalidInput, OSError):  # reported with the client
        return any("url" in (each.server() or {}) for each in CLIENTS)
    return False


def _switches(memory: Memory, project: ProjectRef) -> Iterator[Diagnosis]:
    if os.environ.get("YESTERLOG_HOOKS") == "off":
        message = "YESTERLOG_HOOKS=off silences the hooks of clients started from this shell."
        yield Diagnosis("warning", "capture", message, "Unset it.")
    if not memory.is_on(project):
        message = f"Switched off for {memory.project_key(project)}."
        yield Diagnosis("warning", "capture", message, "Run `yesterlog on` there.")


def _upgrade(memory: Memory) -> Iterator[Diagnosis]:
    if memory.needs_repair():
        message = "An earlier release filled it, and may have missed or misread the user's words."
        fix = "Run `yesterlog repair`; with `--dry-run` it only says what would change."
        yield Diagnosis("warning", "home", message, fix)


def _sync(memory: Memory) -> Iterator[Diagnosis]:
    if (sync := memory.sync_status()) is None:
        return
    if not sync.reachable:
        fix = "Mount it. `yesterlog sync FOLDER` fills it anew, and `sync --stop` ends this."
        yield Diagnosis("warning", "sync", f"{sync.folder} is away or empty.", fix)
    elif sync.skipped:
        message = f"Files not read in full: {len(sync.skipped):,}, such as {sync.skipped[0]}."
        fix = "Let the copying finish. If one stays damaged, delete it: its events are sent again."
        yield Diagnosis("warning", "sync", message, fix)
    else:
        yield Diagnosis("ok", "sync", f"Through {sync.folder}. Events waiting: {sync.waiting:,}.")


def _lag(status: Status) -> Iterator[Diagnosis]:
    set_aside = {name: each.set_aside for name, each in status.projections.items()}
    for name, events in (set_aside | {"extraction": status.extraction.set_aside}).items():
        if events:
            message = f"Events that {name} dead-lettered: {len(events):,} ({events[0].error})."
            replay = f" After an upgrade, run `yesterlog replay {name}`." * (name in set_aside)
            yield Diagnosis("warning", "lag", message, f"`yesterlog status` lists them.{replay}")
    vectors = status.projections[VECTOR].lag if VECTOR in status.projections else 0
    if vectors:
        message = f"Texts without a vector, which only words can find: {vectors:,}."
        yield Diagnosis(
            "warning", "lag", message, "Run `yesterlog embed`, or let the daemon do it."
        )
    if steps := status.extraction.lag:
        message = f"Steps that wait for extraction: {steps:,}."
        yield Diagnosis("warning", "lag", message, "Run `yesterlog serve --detach`.")
    if not vectors and not steps:
        yield Diagnosis("ok", "lag", f"None. Events in the log: {status.events:,}.")


def _embedding_model(memory: Memory, status: Status) -> Diagnosis:
    from yesterlog.projections.vector.search import has_runtime

    subject, name = "embedding model", memory.settings.embedder
    if name.lower() == "none":
        return Diagnosis("ok", subject, "Switched off; searching by words only.")
    missing = memory.missing_for_vectors()
    if missing is None:
        return Diagnosis("ok", subject, f"{name} loads.")
    if not has_runtime():
        fix = f'Install it where it has a wheel, or set `embedder = "none"` in {SETTINGS_FILE}.'
        return Diagnosis("warning", subject, missing, fix)
    fix = (
        "Run `yesterlog embed` while online. Or set `embedder` in"
        f' {memory.home / SETTINGS_FILE} to a model\'s folder, or to "none".'
    )
    # The usual model is fetched when there is first something to embed.
    is_early = not status.events and name == Settings().embedder
    return Diagnosis("warning" if is_early else "fault", subject, missing, fix)


def _language_model(memory: Memory, status: Status) -> Diagnosis:
    subject, settings, model = "language model", memory.settings.model, status.model
    if model is None:
        return Diagnosis("ok", subject, "None works unattended. `yesterlog learn` asks one.")
    table = f"`[{'model' if settings else 'learning'}]` in {memory.home / SETTINGS_FILE}"
    if settings and settings.api_key_env and not os.environ.get(settings.api_key_env):
        fix = "Set it where your clients start, then run `yesterlog stop`."
        return Diagnosis("fault", subject, f"{settings.api_key_env} is not set.", fix)
    if model.warning:
        fix = "Run `yesterlog learn` to see what it says, or `yesterlog learn --unattended off`."
        fix = f"Check the service, and {table}." if settings else fix
        return Diagnosis("fault", subject, model.warning, fix)
    spent = f"{model.name} has used {model.spent:,} of today's {model.cap:,} tokens."
    if model.paused:
        fix = f"Wait for tomorrow, or raise `daily_tokens` under {table}."
        return Diagnosis("warning", subject, spent, fix)
    return Diagnosis("ok", subject, spent)
