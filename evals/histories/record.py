"""How true the record is. What it should hold is counted in the raw rows, not by the readers."""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from evals.histories.history import History, histories
from yesterlog.api import Memory, Settings
from yesterlog.events.amendments import amended
from yesterlog.events.bodies.amendments import StepAmended
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.ids import derived_id

LABELS = Path(__file__).with_name("user_rows.json")
_SAMPLE = 300
_SHOWN = 400
_IMPORT = """
import pathlib, sys
from yesterlog.api import Memory, Settings
with Memory.open(sys.argv[1], settings=Settings(embedder="none")) as memory:
    memory.import_paths(sys.argv[3:], project=pathlib.Path(sys.argv[2]))
    memory.extract()
"""
_UNFINISHED = re.compile(r"Process running with|in background with ID|Command timed out")


class UserRow(NamedTuple):
    id: str
    """The history, the session and the line."""
    text: str
    uuid: str | None


class Raw(NamedTuple):
    rows: list[UserRow]
    replies: set[tuple[str, str]]
    """The call, and what the user said in its result."""
    unfinished: set[str]


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals record", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="HISTORY", help="default: the held-out ones")
    parser.add_argument("--python", default=sys.executable, help="one with another release")
    parser.add_argument("--sample", action="store_true", help="print user rows to be labelled")
    args = parser.parse_args(argv)
    found = {history: read_raw(history) for history in histories(args.names)}
    if args.sample:
        rows = [row for raw in found.values() for row in raw.rows]
        for row in random.Random(0).sample(rows, min(_SAMPLE, len(rows))):
            cut = f"{row.text[:_SHOWN]} […] {row.text[-_SHOWN:]}"
            print(json.dumps({"id": row.id, "text": min(row.text, cut, key=len)}))
        return
    labels = json.loads(LABELS.read_text()) if LABELS.exists() else {}
    total: Counter[str] = Counter()
    for history, raw in found.items():
        with tempfile.TemporaryDirectory() as home:
            paths = [history.checkout, *history.transcripts]
            subprocess.run([args.python, "-c", _IMPORT, home, *paths], check=True, cwd=home)
            with Memory.open(home, settings=Settings(embedder="none")) as memory:
                counts = score(memory, raw, labels)
        print(history.name, json.dumps(counts))
        total.update(counts)
    print("all", json.dumps(total))


def score(memory: Memory, raw: Raw, labels: dict[str, str]) -> Counter[str]:
    steps = {event.envelope.id: event for event in memory.events(types=[Step.TYPE])}
    for change in memory.events(types=[StepAmended.TYPE]):
        steps[change.envelope.targets[0]] = amended(steps[change.envelope.targets[0]], [change])
    users = {id: event for id, event in steps.items() if event.envelope.origin == "user"}
    said = [
        (steps[cause].read(Step).ref, event.read(Step).text)
        for event in users.values()
        for cause in event.envelope.causes
    ]
    counts = Counter({"feedback and answers": len(raw.replies)})
    counts["of them the user's"] = sum(
        any(call == ref and words in text for ref, text in said) for call, words in raw.replies
    )
    counts["unfinished commands"] = len(raw.unfinished)
    for event in memory.events(types=[MemoryNoted.TYPE]):
        if event.read(MemoryNoted).kind == "fix":
            proof = max((steps[id] for id in event.envelope.causes), key=lambda e: e.position)
            is_start = proof.read(Step).ref in raw.unfinished and not proof.envelope.causes
            counts.update({"fixes": 1, "proved by an unfinished command": int(is_start)})
    texts = {event.read(Step).text for event in users.values()}
    places = {f"{event.envelope.session}:{event.envelope.seq}" for event in users.values()}
    for row in (row for row in raw.rows if row.id in labels):
        if row.uuid:
            is_users = derived_id(Step.TYPE, "claude-code", row.uuid) in users
        else:
            is_users = row.text.strip() in texts or row.id.partition("/")[2] in places
        counts.update({labels[row.id]: 1, f"{labels[row.id]}, not the user's": int(not is_users)})
    return counts


def read_raw(history: History) -> Raw:
    raw, seen = Raw([], set(), set()), set()
    for place, row in _rows(history):
        payload, text = row.get("payload") or {}, ""
        if row.get("type") == "user":
            content = row["message"]["content"]
            text = _text(content)
            for block in content if isinstance(content, list) else ():
                if block["type"] == "tool_result":
                    _note_result(raw, block, row.get("toolUseResult"))
        elif payload.get("type") == "user_message":
            text = payload["message"]
        elif (payload.get("item") or {}).get("type") == "UserMessage":
            text = _text(payload["item"]["content"])
        elif payload.get("type") == "function_call_output":
            call, output = payload["call_id"], _text(payload["output"])
            if output.startswith('{"answers"'):
                answers = json.loads(output)["answers"].values()
                words = (a.removeprefix("user_note: ") for each in answers for a in each["answers"])
                raw.replies.update((call, each.strip()) for each in words)
            elif _UNFINISHED.search(output[:200]):
                raw.unfinished.add(call)
        if text.strip() and (key := row.get("uuid") or place) not in seen:
            seen.add(key)
            raw.rows.append(UserRow(place, text, row.get("uuid")))
    return raw


def _note_result(raw: Raw, block: dict[str, Any], details: Any) -> None:
    call, text = block["tool_use_id"], _text(block.get("content"))
    details = details if isinstance(details, dict) else {}
    said = re.search(r"user said:\s*(.+)|reason for the rejection:\s*(.+)", text)
    if block.get("is_error") and said and not (words := said[1] or said[2]).startswith("The user "):
        raw.replies.add((call, words.strip()))
    answers = (details.get("answers") or {}).values()
    raw.replies.update((call, str(answer).strip()) for answer in answers if answer)
    stopped = details.get("backgroundTaskId") or details.get("interrupted")
    if stopped or _UNFINISHED.search(text[:100]):
        raw.unfinished.add(call)


def _rows(history: History) -> Iterator[tuple[str, dict[str, Any]]]:
    for path in history.transcripts:
        for number, line in enumerate(filter(bytes.strip, path.read_bytes().split(b"\n")), 1):
            try:
                yield f"{history.name}/{path.stem}:{number}", json.loads(line)
            except ValueError:
                continue


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if block.get("text"))
    return content or ""
