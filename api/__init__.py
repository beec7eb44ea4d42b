"""Yesterlog's public Python interface: the names in `__all__`, which stay compatible."""

import importlib

TYPE_CHECKING = False  # importing `typing` would slow down every command
if TYPE_CHECKING:
    from yesterlog.api.memory import Memory as Memory
    from yesterlog.api.settings import ModelSettings as ModelSettings
    from yesterlog.api.settings import Settings as Settings
    from yesterlog.api.types import *  # noqa: F403
    from yesterlog.events.errors import InvalidInput as InvalidInput
    from yesterlog.events.errors import NotFound as NotFound
    from yesterlog.events.errors import StorageError as StorageError
    from yesterlog.events.errors import YesterlogError as YesterlogError

_MODULES = {
    "Memory": "yesterlog.api.memory",
    **dict.fromkeys(("ModelSettings", "Settings"), "yesterlog.api.settings"),
    **dict.fromkeys(
        ("InvalidInput", "NotFound", "StorageError", "YesterlogError"), "yesterlog.events.errors"
    ),
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts without SQLite and NumPy.
    if name in _MODULES:
        return getattr(importlib.import_module(_MODULES[name]), name)
    if name == "__all__" or name[0].isupper():  # `from yesterlog.api import cli` asks here too
        types = importlib.import_module("yesterlog.api.types")
        if name == "__all__":
            return sorted([*_MODULES, *types.__all__])
        if name in types.__all__:
            return getattr(types, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
