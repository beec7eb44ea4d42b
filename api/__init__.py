"""Yesterlog's public Python interface: the names in `__all__`, which stay compatible."""

import importlib

TYPE_CHECKING = False  # importing `typing` would slow down every command
if TYPE_CHECKING:
    from yesterlog.api.memory import Memory
    from yesterlog.api.operations.items import ItemChange
    from yesterlog.api.settings import ModelSettings, Settings
    from yesterlog.events.errors import InvalidInput, NotFound, StorageError, YesterlogError
    from yesterlog.events.kafka.connection import Connection

__all__ = [
    "Connection",
    "InvalidInput",
    "ItemChange",
    "Memory",
    "ModelSettings",
    "NotFound",
    "Settings",
    "StorageError",
    "YesterlogError",
]

_HOMES = {
    "Connection": "yesterlog.events.kafka.connection",
    "ItemChange": "yesterlog.api.operations.items",
    "Memory": "yesterlog.api.memory",
    "ModelSettings": "yesterlog.api.settings",
    "Settings": "yesterlog.api.settings",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts without SQLite and NumPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES.get(name, "yesterlog.events.errors")), name)
