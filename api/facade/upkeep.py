"""Keeping the projections in step with the log, and checking both."""

from yesterlog.api.facade.core import Core


class Upkeep(Core):
    pass
