"""Asking a model one thing: cached, within the budget, and tried again after an outage."""

import importlib
import time

import msgspec

from evals.experiments.budget import Budget, Stopped
from evals.experiments.config import Model, Usage, digest
from evals.experiments.store import Store
from yesterlog.api.settings import ModelSettings
from yesterlog.processors.llm.clients import complete, setup_problem
from yesterlog.processors.llm.transport import ModelRequest, Outage

PAUSES = (2, 10, 30, 60)
BYTES_PER_TOKEN = 4
_CAUTIOUS_BYTES_PER_TOKEN = 3


class Call(msgspec.Struct, frozen=True):
    text: str
    usage: Usage
    seconds: float

    @property
    def rejected(self) -> bool:
        """The server would not take the prompt."""
        return not self.usage.total


class Chat:
    def __init__(self, store: Store, budget: Budget) -> None:
        self._store, self._budget = store, budget

    def ask(self, model: Model, task: str, instructions: str, prompt: str) -> Call:
        name = f"calls/{digest(task, model.identity, instructions, prompt)}"
        if (call := self._store.read(name, Call)) is None:
            call = self._insist(model, ModelRequest(instructions, prompt, model.reply_tokens))
            self._store.write(name, call)
        return call

    def _insist(self, model: Model, request: ModelRequest) -> Call:
        require_ready(model)
        importlib.import_module(model.api)  # or the first call would be timed with it
        pauses = iter(PAUSES)
        while True:
            try:
                return self._send(model, request)
            except Outage as outage:
                status = outage.status
                lasting = status is not None and status < 500 and status not in (408, 429)
                if lasting or (pause := next(pauses, None)) is None:
                    raise Stopped(f"{model.name}: {outage}") from outage
                time.sleep(pause)

    def _send(self, model: Model, request: ModelRequest) -> Call:
        size = len(f"{request.instructions}{request.data}".encode())
        booked = self._budget.book(model, size, request.most_tokens)
        start = time.perf_counter()
        try:
            reply = complete(_endpoint(model), request)
            if reply.refusal and reply.status:  # a wrong request must not be scored as an answer
                raise Outage(reply.refusal, status=reply.status)
        except Outage as outage:
            self._budget.settle(model, booked, booked if outage.maybe_billed else Usage())
            raise
        if reply.tokens is None:
            usage = Usage(size // BYTES_PER_TOKEN, len(reply.text.encode()) // BYTES_PER_TOKEN)
        else:
            usage = Usage(reply.tokens - reply.output_tokens, reply.output_tokens)
        self._budget.settle(model, booked, usage)
        return Call(reply.text, usage, time.perf_counter() - start)


def require_ready(model: Model) -> None:
    if problem := setup_problem(_endpoint(model)):
        variable = f" ({model.api_key_env})" if problem.startswith("the variable") else ""
        raise Stopped(f"{model.name}: {problem}{variable}")


def room(model: Model) -> int:
    """How many bytes of prompt the model can be trusted to take."""
    return (model.window - model.reply_tokens) * _CAUTIOUS_BYTES_PER_TOKEN


def _endpoint(model: Model) -> ModelSettings:
    return ModelSettings(
        name=model.name,
        api=model.api,
        base_url=model.base_url,
        api_key_env=model.api_key_env,
        timeout_seconds=model.timeout_seconds,
    )
