"""Which of the known fixes a failure calls for."""

from collections.abc import Iterable, Sequence, Set
from typing import Protocol, TypeVar

from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.model import PERSONAL
from yesterlog.processors.learning.fixes.wording import PASSED_AS, PASSED_FROM, read_fix
from yesterlog.projections.commands.errors import Error, Kind
from yesterlog.projections.commands.script import calls_of
from yesterlog.projections.error_lines import error_signature
from yesterlog.projections.ledger.records import MemoryRecord, records
from yesterlog.projections.ledger.view import LedgerEntry, View


class _HasText(Protocol):
    @property
    def text(self) -> str | None: ...


_Fix = TypeVar("_Fix", bound=_HasText)


def choose_fixes(fixes: Sequence[_Fix], errors: Iterable[Error], command: str = "") -> list[_Fix]:
    """For each kind of error, the first of these fixes that fits it. Give the newest first.

    `errors` come from `errors_of(command, output, failed=...)`.
    """
    tasks = {call.task for call in calls_of(command)}
    kinds = dict.fromkeys(error.kind for error in errors)
    found = (
        next((i for i, fix in enumerate(fixes) if _fits(fix.text or "", kind, tasks)), None)
        for kind in kinds
    )
    return [fixes[index] for index in dict.fromkeys(found) if index is not None]


def known_fixes(
    view: View, scope: Set[str], errors: Sequence[Error], command: str = ""
) -> list[MemoryRecord]:
    """The current fixes for these errors, as far as the view sees."""
    if not errors:
        return []
    fixes = view.select(f"project {IN_LIST} AND kind = 'fix'", as_list(scope | {PERSONAL}))
    fixes = sorted((fix for fix in fixes if _is_usable(view, fix)), key=lambda fix: fix.order)
    # A correction need not quote the error again.
    heirs = (view.heir(fix) for fix in choose_fixes(fixes[::-1], errors, command))
    return records(view, list({heir.id: heir for heir in heirs}.values()))


def _is_usable(view: View, fix: LedgerEntry) -> bool:
    heir = view.heir(fix)
    return heir.status == "current" and fix.privacy == heir.privacy == "open"


def _fits(text: str, kind: Kind, tasks: Set[str]) -> bool:
    if (fix := read_fix(text)) is None:  # a user's own note may quote the error anywhere
        says_enough = kind.is_rule or " " in kind.name
        return says_enough and kind.name.casefold() in f"{text.casefold()} {error_signature(text)}"
    if not fix.kind.matches(kind):
        return False
    # Another way to type one command says nothing of a different one, unless both are missing.
    if tasks and fix.cure.startswith((PASSED_AS, PASSED_FROM)) and "not found" not in kind.name:
        return any(call.task in tasks for call in calls_of(fix.command))
    return True
