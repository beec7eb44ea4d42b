"""Splits a session into episodes: a request, and all that follows until the next one."""

from collections.abc import Sequence
from itertools import pairwise

from yesterlog.projections.episodic.requests import carries_on, plan_title, says_what_for
from yesterlog.projections.episodic.steps import SessionStep

_SAME_OPENING = 40


def split(steps: Sequence[SessionStep]) -> list[range]:
    """The indexes of each episode's steps. Every step is in one."""
    starts = [0]
    begun = False
    for index, step in enumerate(steps):
        if begun and _starts_episode(step, steps[index - 1]):
            starts.append(index)
        # A greeting, or a client's banner, belongs with the request that follows it.
        begun = begun or step.step.role == "tool" or is_request(step)
    return [range(*bounds) for bounds in pairwise([*starts, len(steps)])] if steps else []


def request_step(steps: Sequence[SessionStep]) -> SessionStep | None:
    """The step of an episode that best says what it is for."""
    asked = next(filter(is_request, steps), None) or next((s for s in steps if s.is_prompt), None)
    if asked is None and steps[0].envelope.parent_session and steps[0].step.role != "tool":
        return steps[0]  # a subagent's task is another agent's words
    return asked or next((s for s in steps if s.step.role == "user"), None)


def is_request(step: SessionStep) -> bool:
    return _is_plan(step) or (_is_own_turn(step) and says_what_for(step.step.text))


def _is_plan(step: SessionStep) -> bool:
    return step.step.role != "tool" and plan_title(step.step.text) is not None


def _is_own_turn(step: SessionStep) -> bool:
    """Feedback on a call, and an answer to a question, name that call as their cause."""
    return step.is_prompt and not step.envelope.causes


def _is_sent_again(text: str, earlier: str) -> bool:
    """Cursor also repeats a plan's instruction without the title."""
    return text[:_SAME_OPENING] in earlier[: 8 * _SAME_OPENING]


def _starts_episode(step: SessionStep, before: SessionStep) -> bool:
    if not (_is_plan(step) or _is_own_turn(step)):
        return False
    text, earlier = step.step.text, before.step.text
    if before.step.role == "user" and _is_sent_again(text, earlier):
        return False
    if _is_plan(step):
        return True
    if before.step.tool and before.step.tool.outcome == "refused":
        return False  # the user stopped a call in order to say this
    reply = earlier if before.step.role == "assistant" else ""
    return not carries_on(text, reply)
