"""Garbage collection in processes that do one job and end."""

import atexit
import gc


def collect_seldom() -> None:
    """Their objects mostly live as long as they do, so searching them is wasted time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
