"""Has a language model answer a project's batches, one after another."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from datetime import timedelta

from yesterlog.events.locks import file_lock
from yesterlog.events.log.store import Log
from yesterlog.events.recorder import Recorder
from yesterlog.processors.learning.lessons.batch import INSTRUCTIONS
from yesterlog.processors.learning.lessons.learner import Learner, Reach
from yesterlog.processors.learning.lessons.reply import BadReply
from yesterlog.processors.learning.lessons.results import Learned
from yesterlog.processors.llm.model import LanguageModel, Unavailable
from yesterlog.processors.llm.transport import TooSlow

_BAD_REPLIES_THAT_END_A_RUN = 3
_LOOK_AGAIN = timedelta(minutes=10)
_LOOKS_AT_A_QUIET_LOG = 4


def run_lock(log: Log) -> AbstractContextManager[bool]:
    """One run at a time across threads and processes, or the same batch is paid for twice."""
    return file_lock(log.database.path.with_name("learn.lock"), wait=False)


def ask_until_done(
    learner: Learner,
    model: LanguageModel,
    project: str,
    reach: Reach,
    until: float | None = None,
) -> Iterator[Learned]:
    """What each batch taught. Raises Unavailable or BadReply, and the rest waits in the log.

    It starts no request after the monotonic time `until`.
    """
    bad_replies = 0
    while True:
        batch = learner.next_batch(project, reach, model.most_bytes)
        if batch.batch is None:
            return
        try:
            reply = model.answer(INSTRUCTIONS, batch.prompt.removeprefix(INSTRUCTIONS))
            if reply.refusal:
                raise BadReply(reply.refusal)
            learned = learner.take_reply(batch.batch, reply.text, model.name)
        except Unavailable as error:
            if isinstance(error.__cause__, TooSlow):
                learner.shrink(batch.batch)
            raise
        except BadReply:
            model.note_reply(valid=False, cause=reply.refusal)
            learner.give_up(batch.batch)
            if (bad_replies := bad_replies + 1) == _BAD_REPLIES_THAT_END_A_RUN:
                raise
        else:
            bad_replies = 0
            model.note_reply(valid=True)
            model.reject(learned.dropped)
            yield learned
        if until is not None and time.monotonic() >= until:
            return


class Unattended:
    """Learns in every project that is switched on, while the cap and the model allow."""

    def __init__(self, recorder: Recorder, learner: Learner, is_on: Callable[[str], bool]) -> None:
        self._log, self._clock = recorder.log, recorder.clock
        self._learner, self._is_on = learner, is_on
        self._settled: tuple[Reach, int, int] | None = None

    def lag(self) -> int:
        """Turns that wait."""
        return sum(self._learner.backlog(project, "own").turns for project in self._projects())

    def run(self, model: LanguageModel, reach: Reach, until: float | None) -> Learned:
        learned, moment = Learned(), self._moment(reach)
        if moment == self._settled or model.is_resting() or model.is_capped():
            return learned
        due = [p for p in self._projects() if self._learner.backlog(p, reach).turns]
        if not due:
            self._settled = moment
            return learned
        with run_lock(self._log) as ours, suppress(Unavailable):
            for project in due if ours else ():
                with suppress(BadReply):
                    for more in ask_until_done(self._learner, model, project, reach, until):
                        learned += more
                if until is not None and time.monotonic() >= until:
                    break
        return learned

    def _projects(self) -> list[str]:
        return list(filter(self._is_on, self._learner.projects()))

    def _moment(self, reach: Reach) -> tuple[Reach, int, int]:
        """It changes with the log, and a few times after, as quiet sessions count as finished."""
        head = self._log.head()
        last = self._log.by_positions([head]).get(head)
        quiet = (self._clock() - last.envelope.recorded_at) // _LOOK_AGAIN if last else 0
        return reach, head, min(quiet, _LOOKS_AT_A_QUIET_LOG)
