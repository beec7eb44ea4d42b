"""A fix: a command fails, something changes, and the command passes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from yesterlog.processors.learning.actions import Action
from yesterlog.processors.learning.fixes.cures import Retry
from yesterlog.processors.learning.fixes.wording import Wording
from yesterlog.projections.commands.errors import Kind
from yesterlog.projections.commands.script import Call
from yesterlog.projections.error_lines import error_lines, error_signature

_MOST_KINDS = 8


class Fix(NamedTuple):
    text: str
    steps: tuple[Action, ...]
    """The failure, the changes and the pass."""


def find_fixes(earlier: Sequence[Action], latest: Action) -> Iterator[Fix]:
    """The fixes that the latest action of a session confirms."""
    if not latest.script or not (tasks := _tasks_run_again(earlier, latest)) or not latest.passed:
        return
    # A command that ended in the background saw only what was done before it began.
    actions = [*takewhile(lambda a: a.envelope.id not in latest.envelope.causes, earlier), latest]
    cured: set[Kind] = set()
    for task in tasks:
        runs = [(i, call) for i, a in enumerate(actions) if (call := _call_of(task, a))]
        failures = list(takewhile(lambda run: actions[run[0]].failed, reversed(runs[:-1])))
        # On the way, each change may have cured one error and uncovered the next.
        for (first, was), (second, now) in pairwise([*failures[::-1], *runs[-1:]]):
            between = actions[first + 1 : second]
            retry = Retry(actions[:first], actions[first], between, actions[second], was, now)
            later = [actions[index] for index, _ in runs if index > first]
            yield from _fixes(retry, later, cured)


def _tasks_run_again(earlier: Sequence[Action], latest: Action) -> list[str]:
    """Reading an output for errors is the costly part, so it is left until a task is run again."""
    before = {call.task for action in earlier if action.script for call in action.calls}
    return list(dict.fromkeys(call.task for call in latest.calls if call.task in before))


def _call_of(task: str, action: Action) -> Call | None:
    """Asking a program for its help is no run of it."""
    for call in action.calls:
        if call.task == task and "--help" not in call.words:
            return call if action.passed or action.failed else None
    return None


def _fixes(retry: Retry, later: Sequence[Action], cured: set[Kind]) -> Iterator[Fix]:
    failure, latest = retry.failure, later[-1]
    if not failure.findings or not _may_have_failed(retry.failed_call, retry):
        return
    remaining = {error.kind.name for action in later for error in action.findings}
    remaining |= set(map(error_signature, error_lines(latest.output)))  # mere noise, then
    for error in failure.findings:
        if error.kind in cured or error.kind.name in remaining or len(cured) >= _MOST_KINDS:
            continue
        if cure := retry.cure(error):
            cured.add(error.kind)
            steps = dict.fromkeys((failure, *cure.steps, retry.retry, latest))
            yield Fix(Wording(retry.failed_call.text, error.line, cure.text).text, tuple(steps))
            if not error.kind.is_rule:
                return  # its other lines tell of the same trouble


def _may_have_failed(call: Call, retry: Retry) -> bool:
    """Of a script's several programs, the one to blame must be among those that ran again."""
    suspects = [each for each in retry.failure.calls if not each.only_prints]
    if not suspects:
        return call.words not in {each.words for each in retry.retry.calls} or (
            len(retry.failure.calls) == 1
        )
    again = {each.task for each in retry.retry.calls}
    is_located = any(error.path for error in retry.failure.findings)
    return call in suspects and (is_located or all(each.task in again for each in suspects))
