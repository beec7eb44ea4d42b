"""How an agent is warned of a stale memory."""

from collections.abc import Sequence

_NAMES_SHOWN = 3


def warnings(gone: Sequence[str]) -> list[str]:
    """The label of a stale memory; none for a fresh one."""
    return [f"stale: the code no longer has {' or '.join(gone[:_NAMES_SHOWN])}"] if gone else []
