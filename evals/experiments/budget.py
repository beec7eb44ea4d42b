"""Ceilings on dollars and tokens."""

import threading

from evals.experiments.config import Model, Usage
from evals.model import EvalError

# Prose takes about four bytes a token. A ceiling has to allow for text that takes fewer.
_FEWEST_BYTES_PER_TOKEN = 2


class Stopped(EvalError):
    """The run cannot go on. What is finished is kept, and the same command resumes."""


class Budget:
    """A request's maximum cost is reserved, and corrected once the real cost is known."""

    def __init__(self, max_dollars: float, max_tokens: int | None) -> None:
        self._max_dollars, self._max_tokens = max_dollars, max_tokens
        self._lock = threading.Lock()
        self.dollars, self.tokens = 0.0, 0

    def book(self, model: Model, prompt_bytes: int, reply_tokens: int) -> Usage:
        most = Usage(input=prompt_bytes // _FEWEST_BYTES_PER_TOKEN, output=reply_tokens)
        dollars = model.dollars(most)
        with self._lock:
            if dollars and self.dollars + dollars > self._max_dollars:
                raise Stopped(f"the next request could pass the ceiling of ${self._max_dollars:g}")
            if self._max_tokens is not None and self.tokens + most.total > self._max_tokens:
                ceiling = f"{self._max_tokens:,} tokens"
                raise Stopped(f"the next request could pass the ceiling of {ceiling}")
            self.dollars += dollars
            self.tokens += most.total
        return most

    def settle(self, model: Model, booked: Usage, used: Usage) -> None:
        with self._lock:
            self.dollars = max(0, self.dollars + model.dollars(used) - model.dollars(booked))
            self.tokens += used.total - booked.total
