"""Bodies of what this machine saw in a project's checkouts. They are never sent to a team."""

from typing import ClassVar

from yesterlog.events.bodies.base import Body


class CodeMissed(Body, frozen=True):
    """The memory in `causes` names paths and symbols that a checkout lacked."""

    TYPE: ClassVar[str] = "code.missed"

    names: tuple[str, ...]


class CheckoutChecked(Body, frozen=True):
    """On the envelope's branch, the `code.missed` events in `targets` hold, and no others."""

    TYPE: ClassVar[str] = "checkout.checked"


class BranchesSeen(Body, frozen=True):
    """The project's default branch, and the unmerged branches that have memories."""

    TYPE: ClassVar[str] = "branches.seen"

    default: str | None = None
    open: tuple[str, ...] = ()


class BranchMerged(Body, frozen=True):
    """The envelope's branch was merged, so the `targets` count for the default branch."""

    TYPE: ClassVar[str] = "branch.merged"
