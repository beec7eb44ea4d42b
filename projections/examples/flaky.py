"""Commands that both failed and passed within one week."""

from collections.abc import Sequence

import apsw

from yesterlog.projections import Event, Step, digest_rows


class FlakyCommands:
    name = "flaky"
    version = 1

    def create(self, db: apsw.Connection) -> None:
        db.execute("""
            CREATE TABLE runs(id PRIMARY KEY, project, week, command, failed);
            CREATE VIEW flaky AS
            SELECT project, week, command, count(*) AS runs, sum(failed) AS failures FROM runs
            GROUP BY project, week, command HAVING min(failed) < max(failed)
        """)

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        for event in events:
            envelope = event.envelope
            tool = event.read(Step).tool if envelope.type == Step.TYPE else None
            if tool is None or tool.outcome not in ("passed", "failed"):
                continue
            if isinstance(tool.input, dict) and (command := tool.input.get("command")):
                week = envelope.at.strftime("%G-W%V")
                row = (envelope.id, envelope.project, week, str(command), not tool.ok)
                db.execute("INSERT INTO runs VALUES(?, ?, ?, ?, ?)", row)

    def erase(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        db.executemany("DELETE FROM runs WHERE id = ?", [(e.envelope.id,) for e in events])

    def digest(self, db: apsw.Connection) -> str:
        return digest_rows(db.execute("SELECT * FROM runs"))
