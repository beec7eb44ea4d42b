"""What a frozen home is compared by."""

import hashlib
import json
import sqlite3
from contextlib import closing

import msgspec

PROJECT = "/home/dev/shop"  # the folder that the transcripts name
RECORDED_AT = "/home/dev/transcripts"


def contents(memory):
    """What a user would miss. Rankings are left out: later releases may rank better."""
    memories = memory.memories(project=PROJECT, all=True, include_private=True)
    sessions = memory.sessions(all_projects=True, include_private=True)
    found = {
        "head": memory.status(digests=False).head,
        "events": {
            e.envelope.id: [e.position, e.envelope.type, e.body and _digest(e.body)]
            for e in memory.events()
        },
        "memories": {m.id: [m.text, m.kind, m.status, m.pinned, m.privacy] for m in memories},
        "sessions": sorted(session.id for session in sessions),
        "runs": [run.id for run in memory.dream_runs(project=PROJECT)],
        "deliveries": [delivery.text for delivery in memory.audit("next")],
        "items": [[i.namespace, i.key, i.value] for i in memory.items(project=PROJECT)],
        "flaky": memory.query("flaky", "SELECT week, command, runs, failures FROM flaky"),
    }
    return json.loads(msgspec.json.encode(found))


def _digest(body):
    return hashlib.sha256(body).hexdigest()[:12]


def move_bookmarks(home, names, old_folder, new_folder):
    """A bookmark's key is a hash of its file's path, which differs in each test. Counts moves."""
    keys = [(_bookmark(f"{new_folder}/{n}"), _bookmark(f"{old_folder}/{n}")) for n in names]
    with closing(sqlite3.connect(home / "log.db")) as db, db:
        return db.executemany("UPDATE state SET name = ? WHERE name = ?", keys).rowcount


def _bookmark(path):
    """The key that releases so far give to a transcript's bookmark."""
    framed = "".join(f"{len(part)}:{part}" for part in ("1", path, ""))
    return f"bookmark:{hashlib.sha256(framed.encode()).hexdigest()[:32]}"
