"""Learning memories and summaries from sessions."""

from yesterlog.api.facade.core import Core
from yesterlog.processors.progress import Progress, no_progress


class Extracting(Core):
    def extract(self, *, progress: Progress = no_progress) -> list[str]:
        """Learn from the steps recorded since the last time; returns the new memories' ids."""
        return []
