"""Fixed choices of questions: no seed, and the same on every machine."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence

from evals.model import History, opaque


def with_strangers(histories: list[History]) -> list[History]:
    """Give each history the questions of the one before it."""
    if len(histories) < 2:
        return histories
    return [
        dataclasses.replace(history, strangers=histories[index - 1].questions)
        for index, history in enumerate(histories)
    ]


def stratified(types: Mapping[str, str], size: int) -> set[str]:
    """`size` of the ids, which are given with their types."""
    by_type = defaultdict(list)
    for id, type in types.items():
        by_type[type].append(id)
    # Spread each type evenly over 0 to 1; any prefix of the merged order is then stratified.
    spread = sorted(
        ((place + 0.5) / len(ids), id)
        for ids in by_type.values()
        for place, id in enumerate(sorted(ids, key=opaque))
    )
    return {id for _, id in spread[:size]}


def subset(histories: Sequence[History], size: int) -> list[History]:
    """Keep `size` questions, each type in its proportion. A larger subset contains a smaller."""
    chosen = stratified({q.id: q.type for h in histories for q in h.questions}, size)
    kept = []
    for history in histories:
        if questions := tuple(q for q in history.questions if q.id in chosen):
            strangers = sorted(history.strangers, key=lambda q: opaque(q.id))[: len(questions)]
            kept.append(dataclasses.replace(history, questions=questions, strangers=(*strangers,)))
    return kept
