"""What a model answered when it was shown a batch of a project's history."""

from typing import ClassVar, Literal

import msgspec

from yesterlog.events.bodies.base import Body

Relation = Literal["same", "replaces", "both"]
Action = Literal["replace", "withdraw", "pin"]

REQUEST_TAG = "agent-suggested"
"""Of a suggestion by which an agent asks to change a memory."""


class Quote(msgspec.Struct, frozen=True):
    step: str
    text: str


class ProposedGuard(msgspec.Struct, frozen=True):
    """A pattern that would catch a breach of the lesson. Only a user can make it a guard."""

    command: str | None = None
    path: str | None = None


class LessonProposed(Body, frozen=True, kw_only=True):
    """One lesson of a reply. The envelope's `causes` are its memory, then the quoted steps.

    It is apart from the memory, which may be shared with a team that gets no steps.
    """

    TYPE: ClassVar[str] = "lesson.proposed"

    quotes: tuple[Quote, ...]
    explicit: bool = False
    """The user said that it holds from now on."""
    supported: bool = True
    """The user's quoted words are about what the lesson says."""
    repeats: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    guard: ProposedGuard | None = None
    action: Action | None = None
    """What an agent asked for. The envelope's `targets` has the memory to withdraw or pin."""


class BatchAnswered(Body, frozen=True, kw_only=True):
    """The envelope's `targets` are the turns that have now been read. It holds no recorded text."""

    TYPE: ClassVar[str] = "batch.answered"

    lessons: tuple[str, ...] = ()
    """The memories that the reply gave."""
    dropped: int = 0
    verdicts: tuple[tuple[str, str, Relation | None], ...] = ()
    """Each doubtful pair that was shown, (older, newer), and what the model said of it."""
    model: str | None = None
