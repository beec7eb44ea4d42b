"""How many of the memories marked stale are so, by labels made without seeing the marks."""

import argparse
import hashlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from evals.histories.history import History, histories
from evals.model import EvalError
from yesterlog.api import MemoryRecord
from yesterlog.events.repository import git
from yesterlog.processors.checkouts.names import names_in

LABELS = Path(__file__).with_name("stale_labels.json")
_RULE_FILES = ("*CLAUDE.md", "*AGENTS.md")
_DOCUMENTS = ("README.md", "SKILL.md", "docs/*.md", "docs/*/*.md", "planning/*.md")
_AGES = (0.1, 0.3, 0.5, 0.7)
"""How far through its history a repository's rule files are read."""


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals stale", description=__doc__)
    parser.add_argument("names", nargs="*", help="histories (default: the held-out ones)")
    parser.add_argument("--to-label", type=Path, help="write the unlabelled memories to this file")
    parser.add_argument(
        "--documents", action="store_true", help="read old READMEs, skills and docs as rules too"
    )
    parser.add_argument("--show", action="store_true", help="print each marked memory")
    args = parser.parse_args(argv)
    labels: dict[str, bool] = json.loads(LABELS.read_text())
    unlabelled = []
    for history in histories(args.names):
        found = _memories(history, _RULE_FILES + _DOCUMENTS if args.documents else _RULE_FILES)
        memories = {_key(history, memory): memory for memory in found}
        marked = [key for key, memory in memories.items() if memory.stale]
        unmarked = [k for k in sorted(memories) if k not in marked and names_in(memories[k].text)]
        # As many again that are not marked, so that being asked about gives nothing away.
        others = unmarked[: max(len(marked), 10)]
        print(
            f"{history.name}: {len(memories)} memories, {len(marked) + len(unmarked)} name code;"
            f" marked: {_tally(marked, labels)}; a sample of the rest: {_tally(others, labels)}"
        )
        for key in marked if args.show else ():
            print(f"  {labels.get(key)} {memories[key].stale} {memories[key].text!r}")
        unlabelled += [
            {"key": key, "checkout": str(history.checkout), "memory": memories[key].text}
            for key in sorted([*marked, *others])
            if key not in labels
        ]
    if args.to_label:
        args.to_label.write_text(json.dumps(unlabelled, indent=1))


def _tally(keys: list[str], labels: dict[str, bool]) -> str:
    known = [labels[key] for key in keys if key in labels]
    return f"{len(keys)}, of which {len(known)} are labelled and {sum(known)} stale"


def _key(history: History, memory: MemoryRecord) -> str:
    return hashlib.sha256(f"{history.name} {memory.text}".encode()).hexdigest()[:12]


def _memories(history: History, globs: tuple[str, ...]) -> list[MemoryRecord]:
    with history.imported() as memory, tempfile.TemporaryDirectory() as scratch:
        memory.extract()
        for number, text in enumerate(_old_files(history.checkout, globs)):
            path = Path(scratch, str(number), "AGENTS.md")
            path.parent.mkdir()
            path.write_text(text)
            memory.import_paths([path], project=history.checkout)
        return memory.memories(project=history.checkout)


def _old_files(checkout: Path, globs: tuple[str, ...]) -> Iterator[str]:
    commits = git.output(checkout, "rev-list", "--first-parent", "--reverse", "HEAD").split()
    if not commits:
        raise EvalError(f"{checkout} has no commits")
    blobs = []
    for age in _AGES:
        commit = commits[int(age * len(commits))]
        for line in git.output(checkout, "ls-tree", "-r", commit).splitlines():
            about, _, path = line.partition("\t")
            if about.startswith("100") and any(map(Path(path).match, globs)):
                blobs.append(about.split()[2])
    for blob in dict.fromkeys(blobs):
        yield git.output(checkout, "cat-file", "blob", blob)
