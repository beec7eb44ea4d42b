"""Guards: rules that stop a call. No API sets or lifts one, since agents can reach those."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from yesterlog.api.home import Home
from yesterlog.api.ipc import files
from yesterlog.events.admission.admit import cap
from yesterlog.events.bodies import Body
from yesterlog.events.bodies.guards import CallRefused, GuardLifted, GuardSet
from yesterlog.events.bodies.lessons import ProposedGuard
from yesterlog.events.bodies.sessions import Tool
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import random_id
from yesterlog.events.model import Draft
from yesterlog.events.repository.globs import checked_glob
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.delivery.context import Context
from yesterlog.projections.ledger.queries import find_memory
from yesterlog.projections.ledger.records import records
from yesterlog.projections.ledger.view import LedgerEntry, View

if TYPE_CHECKING:
    from yesterlog.processors.delivery.guards import Guard

_SUBJECT_BYTES = 2000
_REASON_TOKENS = 600
_RULE_BYTES = 1200
_REFUSED = (
    "This call was not run: the user has set a guard on the rule below. Do not work around it."
    " Follow the rule, or ask the user."
)


def guard(home: Home, id: str, *, command: str | None = None, path: str | None = None) -> "Guard":
    """Refuse, in the memory's name, commands that match an RE2 pattern, or writes to a glob.

    Each replaces the memory's earlier pattern of that kind.
    """
    from yesterlog.processors.delivery.guards import checked_pattern, in_force

    if command is None and path is None:
        raise InvalidInput("a guard needs a `command` pattern, a `path` glob, or both")
    command = None if command is None else checked_pattern(command)
    path = None if path is None else checked_glob(path)
    if any(home.recorder.admission.clean_text(text) != text for text in (command, path) if text):
        raise InvalidInput("the pattern looks like a secret, and would be redacted; reword it")
    with home.projections.changing_ledger() as view:
        entry = _guardable(home, view, id)
        earlier = _guards_of(home, view, entry)
        for each in reversed(earlier):
            command, path = command or each.command, path or each.path
        draft = _act(home, GuardSet(command, path), entry, earlier)
        _mark(home, True)
        home.recorder.append([replace(draft, causes=(entry.id,))])
        return next(each for each in in_force(home.log, view) if each.id == draft.id)


def unguard(home: Home, id: str) -> "list[Guard]":
    """Lift a memory's guards, and return them. The memory stays."""
    with home.projections.changing_ledger() as view:
        entry = view.heir(find_memory(home.log, view, id))
        if lifted := _guards_of(home, view, entry):
            home.recorder.append([_act(home, GuardLifted(), entry, lifted)])
    mark_guards(home)
    return lifted


def guards(home: Home, *, project: ProjectRef = None) -> "list[Guard]":
    """The guards that are in force in the project, oldest first."""
    from yesterlog.processors.delivery.guards import in_force

    with home.projections.ledger() as view:
        return in_force(home.log, view, home.projects.scope(project))


def proposed_guard(home: Home, id: str) -> ProposedGuard | None:
    """The latest pattern that `learn` proposed for the memory. It has no effect until it is set."""
    from yesterlog.processors.dreaming.consolidation import proposals

    with home.projections.ledger() as view:
        ids = [member.id for member in view.members(_guardable(home, view, id))]
    proposed = proposals(home.log, ids)
    found = (proposed[id].guard for id in reversed(ids) if id in proposed)
    return next((guard for guard in found if guard and (guard.command or guard.path)), None)


def refusal_of(
    home: Home,
    tool: Tool,
    *,
    project: str,
    session: str,
    parent_session: str | None = None,
    place: Callable[[str], str] = lambda path: path,
) -> Context | None:
    """The reason to refuse a call, if it breaks a guard. Whoever refuses it records that."""
    from yesterlog.processors.delivery import items, render
    from yesterlog.processors.delivery.guards import breach_by, in_force, not_lifted

    if not not_lifted(home.log):
        return None
    with home.projections.ledger() as view:
        breach = breach_by(tool, in_force(home.log, view, home.projects.scope(project)), place)
        if breach is None:
            return None
        (rule,) = records(view, view.select("id = ?", breach.guard.memory))
    said_in = [f"said in session {session}" for session in rule.sessions[:1]]
    item = replace(
        items.memory_item(rule, "the rule that this call breaks"),
        text=cap(rule.text, _RULE_BYTES),
        labels=tuple(said_in or ([f"in {rule.ref}"] if rule.ref else [])),
        sources=(breach.guard.id,),
        is_rule=True,
    )
    return Context(
        occasion="refusal",
        project=project,
        session=session,
        text=f"Blocked by a Yesterlog guard.\n{render.pack([item], _REASON_TOKENS, [_REFUSED])[0]}",
        items=(item,),
        query=cap(home.recorder.admission.clean_text(breach.subject), _SUBJECT_BYTES),
        parent_session=parent_session,
    )


def record_refusal(home: Home, refusal: Context, *, agent: str | None = None) -> str:
    """Append that a call was refused, and return the event's id."""
    (rule,) = refusal.items
    draft = Draft(
        id=random_id(),
        body=CallRefused(refusal.text, refusal.query or ""),
        project=refusal.project,
        origin="yesterlog",
        at=home.clock(),
        session=refusal.session,
        parent_session=refusal.parent_session,
        agent=agent,
        causes=(rule.id, *rule.sources),
        targets=(rule.id,),
    )
    home.recorder.append([draft])
    return draft.id


def mark_guards(home: Home) -> None:
    """Keep the file by which a hook knows, without asking, whether any guard is in force."""
    from yesterlog.processors.delivery.guards import in_force, not_lifted

    def is_guarded() -> bool:
        if not not_lifted(home.log):
            return False
        with home.projections.ledger() as view:
            return bool(in_force(home.log, view))

    if is_guarded() != (home.path / files.GUARDED).exists():
        with home.log.transaction():  # or a guard that is just being set would lose its mark
            _mark(home, is_guarded())


def _mark(home: Home, is_guarded: bool) -> None:
    if is_guarded:
        files.prepare(home.path)
        (home.path / files.GUARDED).touch(0o600)
    else:
        (home.path / files.GUARDED).unlink(missing_ok=True)


def _guardable(home: Home, view: View, id: str) -> LedgerEntry:
    entry = view.survivor(find_memory(home.log, view, id))
    if entry.status != "current":
        heir = view.heir(entry)
        advice = f"; guard {heir.id} instead" if heir.status == "current" else ""
        advice = "; accept it first" if entry.status == "suggested" else advice
        raise InvalidInput(f"the memory {entry.id} is {entry.status}{advice}")
    if entry.privacy != "open":
        raise InvalidInput(f"the memory {entry.id} is {entry.privacy}, and a refusal quotes it")
    return entry


def _guards_of(home: Home, view: View, entry: LedgerEntry) -> "list[Guard]":
    from yesterlog.processors.delivery.guards import in_force

    return [each for each in in_force(home.log, view) if each.memory == entry.id]


def _act(home: Home, body: Body, entry: LedgerEntry, ended: "list[Guard]") -> Draft:
    return Draft(
        id=random_id(),
        body=body,
        project=entry.project,
        origin="user",
        at=home.clock(),
        targets=(entry.id,),
        overrides=tuple(each.id for each in ended),
    )
