"""Kills a worker with SIGKILL at seeded points of one kind of work, and checks what is left.

Run as `python -m tests.faults.killer WORK KILLS FOLDER`. It forks, so that each kill costs no
start-up. A point is a count of function calls, and SQLite's progress handler is such a call, so
kills land inside statements too.
"""

import itertools
import os
import random
import shutil
import signal
import sys
from pathlib import Path

import apsw

from tests.support import day, files_containing, step
from yesterlog.api import Memory
from yesterlog.events.log import schema

MARKER = "zqxjkv"
PAIRS = 12


def add_an_index(connection):
    connection.execute("CREATE TABLE copied AS SELECT id, envelope FROM events")
    connection.execute("CREATE INDEX copied_by_id ON copied(id)")


def prepare(home):
    with Memory.open(home) as memory:
        memory.record([step(f"old step {n} in app/m{n}.py", ref=f"old{n}") for n in range(60)])
        memory.record([step(f"Remember that the staging host is {MARKER}.")])
        for n in range(PAIRS):
            memory.remember(f"LIMIT_{n}=1", project="shop", at=day(0))
            memory.remember(f"LIMIT_{n}=2", project="shop", at=day(1))
        memory.catch_up()
        return [event.envelope.id for event in memory.events()]


def work(kind, home, acknowledge):
    with Memory.open(home) as memory:
        if kind in ("append", "projection"):
            for batch in range(20 if kind == "append" else 1):
                steps = [
                    step(f"We pin lib{n} because it breaks.", ref=f"{batch}-{n}") for n in range(9)
                ]
                acknowledge(memory.record(steps))
        if kind == "projection":
            memory.catch_up()
        elif kind == "dream":
            memory.dream(project="shop", now=day(2))
        elif kind == "erasure":
            memory.forget(match=MARKER, project="shop")
        elif kind == "rebuild":
            memory.replay()


def run_worker(kind, home, kill_at):
    """Returns the ids that it acknowledged, and its number of calls if it lived to the end."""
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        calls = itertools.count()

        def count(*_):
            if next(calls) == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)

        apsw.connection_hooks.append(lambda db: db.set_progress_handler(lambda: False, 20))
        sys.setprofile(count)
        work(kind, home, lambda ids: os.write(writer, (" ".join(ids) + " ").encode()))
        sys.setprofile(None)
        os.write(writer, f"\n{next(calls)}".encode())
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        ids, _, calls = pipe.read().partition("\n")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == (0 if calls else -signal.SIGKILL)
    return ids.split(), int(calls or 0)


def check(kind, home, acknowledged):
    with Memory.open(home) as memory:
        events = list(memory.events())
        ids = [event.envelope.id for event in events]
        assert len(ids) == len(set(ids)) and set(acknowledged) <= set(ids)
        assert memory.verify().ok
        limits = [m for m in memory.memories(project="shop") if m.text.startswith("LIMIT")]
        assert len(limits) in (PAIRS, 2 * PAIRS), "a dream applies whole or not at all"
        assert sum(m.text.endswith("=2") for m in limits) == PAIRS
    if any(event.envelope.type == "event.erased" for event in events):
        assert files_containing(home, MARKER) == []
    work(kind, home, lambda ids: None)
    return outcome(home)


def outcome(home):
    with Memory.open(home) as memory:
        memories = sorted(m.text for m in memory.memories(project="shop"))
        return memories, len(memory.thread("s1"))


def main(kind, kills, folder):
    template, home = Path(folder, "template"), Path(folder, "home")
    earlier = prepare(template)
    if kind == "migration":
        schema.MIGRATIONS.append(add_an_index)

    def fresh():
        shutil.rmtree(home, ignore_errors=True)
        return shutil.copytree(template, home)

    expected = check(kind, fresh(), earlier)  # which also loads every module, before any fork
    _, calls = run_worker(kind, fresh(), None)
    rng, killed = random.Random(kind), 0
    for _ in range(2 * kills):
        point = rng.randrange(calls)
        print(f"{kind}: call {point} of {calls}", file=sys.stderr)
        acknowledged, lived = run_worker(kind, fresh(), point)
        assert check(kind, home, earlier + acknowledged) == expected
        killed += not lived
        if killed == kills:
            break
    print(killed)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
