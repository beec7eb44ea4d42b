"""What `Memory` can do: plain functions that are given a `Home`, one module per subject."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from yesterlog.api.operations import audit as audit
    from yesterlog.api.operations import authority as authority
    from yesterlog.api.operations import backtest_page as backtest_page
    from yesterlog.api.operations import capture as capture
    from yesterlog.api.operations import checkouts as checkouts
    from yesterlog.api.operations import choices as choices
    from yesterlog.api.operations import compare as compare
    from yesterlog.api.operations import delivery as delivery
    from yesterlog.api.operations import dreams as dreams
    from yesterlog.api.operations import erasure as erasure
    from yesterlog.api.operations import events as events
    from yesterlog.api.operations import export as export
    from yesterlog.api.operations import extraction as extraction
    from yesterlog.api.operations import guards as guards
    from yesterlog.api.operations import habits as habits
    from yesterlog.api.operations import imports as imports
    from yesterlog.api.operations import items as items
    from yesterlog.api.operations import learning as learning
    from yesterlog.api.operations import lessons as lessons
    from yesterlog.api.operations import lineage as lineage
    from yesterlog.api.operations import maintenance as maintenance
    from yesterlog.api.operations import marks as marks
    from yesterlog.api.operations import memories as memories
    from yesterlog.api.operations import pages as pages
    from yesterlog.api.operations import projects as projects
    from yesterlog.api.operations import promotion as promotion
    from yesterlog.api.operations import recall as recall
    from yesterlog.api.operations import record as record
    from yesterlog.api.operations import repair as repair
    from yesterlog.api.operations import review as review
    from yesterlog.api.operations import salvage as salvage
    from yesterlog.api.operations import secrets as secrets
    from yesterlog.api.operations import sessions as sessions
    from yesterlog.api.operations import share as share
    from yesterlog.api.operations import source_files as source_files
    from yesterlog.api.operations import sync as sync
    from yesterlog.api.operations import team as team
    from yesterlog.api.operations import why as why
else:

    def __getattr__(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.{name}")
