"""Recall through a running daemon, which saves loading SQLite, NumPy and the model."""

from __future__ import annotations

import json
import os
from datetime import datetime
from types import SimpleNamespace

from yesterlog.api.cli.terminal import say_json_line
from yesterlog.api.ipc import client
from yesterlog.events.errors import YesterlogError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SECONDS = 2


def warm_recall(query: str, **options: Any) -> Any:
    """Takes what `Memory.recall` takes, and gives a look-alike of its result.

    None means that the caller should open the home itself; any error will then show there.
    """
    if options.get("explain") or any(name.startswith("OTEL_") for name in os.environ):
        return None
    project = options.pop("project", None)
    arguments = {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in options.items()
    }
    if isinstance(project, str):
        arguments["project"] = project
    else:
        arguments["folder"] = os.path.abspath(project or ".")
    try:
        reply = client.call(
            client.home_from_environment(), "recall", {"query": query, **arguments}, _SECONDS
        )
    except YesterlogError:
        return None
    if reply is None:
        return None
    hits = [
        SimpleNamespace(**hit | {"at": datetime.fromisoformat(hit["at"])}) for hit in reply["hits"]
    ]
    return SimpleNamespace(**reply | {"hits": hits}, reply=reply)


def say_warm_json(result: Any) -> None:
    say_json_line(json.dumps(result.reply, ensure_ascii=False, separators=(",", ":")).encode())
