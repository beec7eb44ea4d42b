"""A database of OpenCode, from the rows that the real one wrote."""

import json
import sqlite3
from contextlib import closing

from tests.events.sources.support import SAMPLES

ROWS = [json.loads(line) for line in (SAMPLES / "opencode2/tables.ndjson").read_text().splitlines()]
VERSION_1 = [row for row in ROWS if row["table"] in ("session", "message", "part")]
VERSION_2 = [row for row in ROWS if row not in VERSION_1]


def write_database(path, rows=ROWS):
    with closing(sqlite3.connect(path)) as database, database:
        for row in rows:
            table, *columns = row["table"], *list(row)[1:]
            values = [json.dumps(row[name]) if name == "data" else row[name] for name in columns]
            database.execute(f"CREATE TABLE IF NOT EXISTS {table}({', '.join(columns)})")
            database.execute(f"INSERT INTO {table} VALUES({', '.join('?' * len(values))})", values)
    return path


def message(kind, at=1_900_000_000_000, **data):
    """One more in the first session of version 2."""
    session = next(row["id"] for row in ROWS if row.get("version", "").startswith("2"))
    labels = {"table": "session_message", "id": f"m{at}", "session_id": session, "type": kind}
    times = {"seq": at, "time_created": at, "time_updated": at}
    return labels | times | {"data": {"time": {"created": at}, **data}}
