"""The bodies of all known event types, one module per subject."""

import importlib
import pkgutil
from functools import cache

from yesterlog.events.bodies.base import Body

__all__ = ["Body", "known_bodies"]


@cache
def known_bodies() -> dict[str, type[Body]]:
    """Each known wire name, with the struct that its body must fit."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return {shape.TYPE: shape for shape in Body.__subclasses__()}
