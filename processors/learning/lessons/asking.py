"""Has a language model answer a project's batches, one after another."""

import time
from collections.abc import Iterator

from yesterlog.processors.learning.lessons.batch import INSTRUCTIONS
from yesterlog.processors.learning.lessons.learner import Learner, Reach
from yesterlog.processors.learning.lessons.reply import BadReply
from yesterlog.processors.learning.lessons.results import Learned
from yesterlog.processors.llm.model import LanguageModel

_BAD_REPLIES_THAT_END_A_RUN = 3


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
        text = model.answer(INSTRUCTIONS, batch.prompt.removeprefix(INSTRUCTIONS))
        try:
            learned = learner.take_reply(batch.batch, text, model.name)
        except BadReply:
            model.note_reply(valid=False)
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
