"""Each partition has vectors of its own, but all use one copy of the model."""

import time
from typing import ClassVar

from yesterlog.projections.vector.embedder import Embedder
from yesterlog.projections.vector.search import Vectors

# Partitions embed every few seconds, which is too often to ask a hub that does not answer.
_SECONDS_BETWEEN_DOWNLOADS = 60


class PartitionVectors(Vectors):
    _models: ClassVar[dict[str, Embedder]] = {}
    _next_download: ClassVar[float] = 0

    def _load(self, *, download: bool) -> None:
        if self.source not in self._models:
            download = download and time.monotonic() >= self._next_download
            super()._load(download=download)
            if self._embedder:
                self._models.setdefault(self.source, self._embedder)
            elif download:
                PartitionVectors._next_download = time.monotonic() + _SECONDS_BETWEEN_DOWNLOADS
        self._embedder = self._models.get(self.source)
