"""`python -m tests.formats` freezes a log of the present format, with one event of each type."""

import json
import lzma
import tempfile
from itertools import count
from pathlib import Path

import msgspec

from tests.support import FIXTURES, ROOT, day, step
from yesterlog.api import Memory, Settings
from yesterlog.api.operations.items import ItemChange
from yesterlog.events.bodies.maintenance import ProjectLinked
from yesterlog.events.bodies.sessions import SessionCompacted, SessionStarted
from yesterlog.events.log.schema import MIGRATIONS
from yesterlog.events.model import Draft

FROZEN = FIXTURES / "formats"
HISTORY = ROOT / "tests/fixtures/shop_history.jsonl"


def contents(memory):
    """What a user would miss. Rankings are left out: later releases may rank better."""
    return msgspec.json.decode(
        msgspec.json.encode(
            {
                "head": memory.status(digests=False).head,
                "events": [[e.envelope.id, e.body and e.body.decode()] for e in memory.events()],
                "memories": sorted(
                    [m.id, m.text, m.status, m.pinned, m.privacy]
                    for m in memory.memories(project="shop", all=True, include_private=True)
                ),
                "sessions": sorted(s.id for s in memory.sessions(project="shop")),
                "deliveries": [delivery.text for delivery in memory.audit("next")],
                "runs": [run.id for run in memory.dream_runs(project="shop")],
                "items": [[item.key, item.value] for item in memory.items(project="shop")],
            }
        )
    )


def live(memory):
    def remember(text, **options):
        return memory.remember(text, project="shop", **options)

    memory.import_paths([HISTORY])
    memory.record([step("支付重试由retry_worker负责"), step("The rota.", privacy_tags=["private"])])
    bodies = (SessionStarted(), SessionCompacted(summary="A recap."), ProjectLinked(earlier="old"))
    memory._home.recorder.append(
        Draft(id=f"{n:032}", body=body, project="shop", origin="agent", at=day(0), session="s1")
        for n, body in enumerate(bodies)
    )
    memory.checkpoint("Rounding", "Round once, on the total.", session="tax", project="shop")
    memory.end_session("tax", project="shop")
    for text in ("The api port is 80.", "The api port is 8080.", "Lint first.", "Lint first!"):
        remember(text)
    remember("The queue is FIFO.")
    remember("The queue is priority-based now.")
    remember("Clearing the cache mends the build.", kind="fix", origin="agent")
    memory.remember("I prefer short answers.", personal=True)
    memory.pin(remember("Deploy on Tuesdays."))
    memory.pin(unpinned := remember("Staging is shared."))
    memory.unpin(unpinned)
    memory.retract(remember("The office has a piano."))
    memory.correct(remember("Invoices go out weekly."), "Invoices go out monthly.")
    memory.dream(project="shop")
    memory.undo(memory.dream(project="shop", now=day(400)).id)
    memory.forget([remember("The door code is in the drawer.")])
    memory.record_delivery(memory.resume(project="shop", session="next"), agent="codex")
    memory.write_items([ItemChange(("notes",), "todo.md", {"text": "Ship."})], project="shop")
    memory.catch_up()


def freeze():
    frozen = FROZEN / f"{len(MIGRATIONS)}.db.xz"
    if frozen.exists():
        raise SystemExit(f"{frozen.name} is frozen already")
    minutes = count()
    with (
        tempfile.TemporaryDirectory() as home,
        Memory.open(
            home, settings=Settings(embedder="none"), clock=lambda: day(120 + next(minutes) / 1440)
        ) as memory,
    ):
        live(memory)
        frozen.write_bytes(lzma.compress(memory.backup(Path(home, "copy.db")).read_bytes()))
        expected = json.dumps(contents(memory), ensure_ascii=False, indent=0)
    (FROZEN / f"{len(MIGRATIONS)}.json").write_text(f"{expected}\n")


if __name__ == "__main__":
    freeze()
