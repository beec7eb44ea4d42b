"""Finds the projections that a user names in the settings or that a package offers."""

import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id
from yesterlog.projections.protocol import Projection

ENTRY_POINT_GROUP = "yesterlog.projections"
_MEMBERS = ("name", "version", "create", "apply", "erase", "digest")


def load_plugins(named: Iterable[str], home: Path) -> list[Projection]:
    from importlib.metadata import entry_points  # slow, and recall has no use for it

    offered = [f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINT_GROUP)]
    return [load_projection(spec, home) for spec in dict.fromkeys([*named, *offered])]


def load_projection(spec: str, home: Path) -> Projection:
    """`spec` is `module:Class`, or `file.py:Class` with the file relative to the home."""
    source, _, attribute = spec.rpartition(":")
    if not source:
        raise InvalidInput(f"write the projection {spec!r} as module:Class or file.py:Class")
    try:
        projection: Projection = getattr(_module(source, home), attribute)()
    except Exception as error:  # the user's code may raise anything
        raise InvalidInput(f"the projection {spec} does not load: {error!r}") from error
    if lacking := [member for member in _MEMBERS if not hasattr(projection, member)]:
        raise InvalidInput(f"the projection {spec} lacks {', '.join(lacking)}")
    if not re.fullmatch(r"[\w-]+", str(projection.name)):
        raise InvalidInput(f"the name of the projection {spec} must be letters, digits, _ or -")
    return projection


def _module(source: str, home: Path) -> ModuleType:
    if not source.endswith(".py"):
        return importlib.import_module(source)
    path = home / os.path.expanduser(source)
    spec = importlib.util.spec_from_file_location(f"projection_{derived_id(str(path))}", path)
    if spec is None or spec.loader is None:
        raise FileNotFoundError(path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
