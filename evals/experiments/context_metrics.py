"""ContextBench: the files and lines that a trajectory read, against the gold context."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from evals.experiments.issues import Span
from evals.experiments.scorers import harmonic_mean
from yesterlog.projections.episodic.entries import Entry

Line = tuple[str, int]

_NUMBERED = re.compile(r"^ *(\d+)(?:\t|→|: |\| )", re.MULTILINE)
_VIEWERS = ("cat", "nl", "head", "tail", "sed")


def lines_read(steps: Iterable[Entry], root: Path, lengths: Mapping[str, int]) -> set[Line]:
    """Only lines of the task's own commit count, whose files have these `lengths`."""
    read: set[Line] = set()
    for step in steps:
        if not (step.tool and step.tool.ok and isinstance(given := step.tool.input, dict)):
            continue
        if step.tool.name.lower() == "read":
            file = _inside(root, root, str(given.get("file_path") or given.get("filePath")))
            if numbers := [int(number) for number in _NUMBERED.findall(step.text)]:
                shown = range(numbers[0], min(numbers[-1], lengths.get(file, 0)) + 1)
                read |= {(file, number) for number in shown}
        elif step.tool.name.lower() == "bash":
            folder = root / str(given.get("workdir") or "")
            read.update(_shown(str(given.get("command")), root, folder, lengths))
    return read


def context_scores(read: set[Line], gold: Sequence[Span]) -> dict[str, float]:
    if not gold:
        return {}
    lines = {(span.file, number) for span in gold for number in range(span.first, span.last + 1)}
    files = {span.file for span in gold}
    return _overlap("line", {*read}, {*lines}) | _overlap("file", {f for f, _ in read}, {*files})


def _overlap(level: str, read: set[object], gold: set[object]) -> dict[str, float]:
    precision, recall = (len(read & gold) / max(len(side), 1) for side in (read, gold))
    scores = {"F1": harmonic_mean(precision, recall), "precision": precision, "recall": recall}
    return {f"{level} {name}": score for name, score in scores.items()}


def _shown(command: str, root: Path, folder: Path, lengths: Mapping[str, int]) -> Iterator[Line]:
    for pipeline in _pipelines(command):
        (program, *arguments), *filters = pipeline
        if program == "cd" and arguments:
            folder /= arguments[0]
        elif all(stage[0] in _VIEWERS and not {">", ">>"} & {*stage} for stage in pipeline):
            files = (_inside(root, folder, argument) for argument in arguments)
            each = [[(f, n + 1) for n in range(lengths[f])] for f in files if f in lengths]
            lines = [line for whole in each for line in _kept(pipeline[0], whole)]
            for stage in filters:
                lines = _kept(stage, lines)
            yield from lines


def _pipelines(command: str) -> Iterator[list[list[str]]]:
    quiet = re.sub(r"\s2>(&1|\s*/dev/null)", "", command.replace("\\\n", " "))
    lexer = shlex.shlex(quiet.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = [*lexer, ";"]
    except ValueError:
        return
    stages: list[list[str]] = [[]]
    for word in words:
        if word in (";", "&&", "||"):
            if all(stages):
                yield stages
            stages = [[]]
        elif word == "|":
            stages.append([])
        else:
            stages[-1].append(word)


def _kept(stage: list[str], lines: list[Line]) -> list[Line]:
    """The lines that a viewer lets through."""
    program, options = stage[0], " ".join(stage[1:])
    if program == "sed":
        spans = re.findall(r"(?:^|[ ;])(\d+)(?:,(\d+|\$))?p", options) if "-n" in stage else []
        ends = ((int(a), len(lines) if b == "$" else int(b or a)) for a, b in spans)
        return [line for first, last in ends for line in lines[max(first - 1, 0) : last]]
    if program in ("cat", "nl"):
        return lines
    given = re.search(r"(?:^| )(?:-n ?|--lines=|-)(\+?)(\d+)", options)
    count = int(given[2]) if given else 10
    if "-c" in stage or not count:
        return []
    if program == "head":
        return lines[:count]
    return lines[count - 1 :] if given and given[1] else lines[-count:]


def _inside(root: Path, folder: Path, path: str) -> str:
    return os.path.relpath(os.path.normpath(folder / path), root)
