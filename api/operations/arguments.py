"""Checks of arguments that several parts of the facade take."""

from collections.abc import Iterable

from yesterlog.events.errors import InvalidInput


def strings(name: str, values: Iterable[str]) -> tuple[str, ...]:
    """One string is a list of one, and not of its letters."""
    listed = (values,) if isinstance(values, str) else tuple(values or ())
    if not all(isinstance(value, str) for value in listed):
        raise InvalidInput(f"`{name}` must be a list of strings")
    return listed
