"""Errors whose message is meant for the user."""


class YesterlogError(Exception):
    """A failure that the user can act on. The message names the cause."""


class InvalidInput(YesterlogError, ValueError):
    """The input cannot be accepted as it is. Nothing of it was stored."""


class NotFound(YesterlogError, LookupError):
    """No event, memory or session goes by that id."""


class StorageError(YesterlogError):
    """The home cannot be read or written."""
