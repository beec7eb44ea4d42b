"""Kills a worker with SIGKILL at seeded points of its work, and checks what is left.

`python -m tests.faults.killer KILLS [VICTIM...]` shares the kills among the victims (default: all).
It forks, so that each kill costs no start-up. A point is a count of function calls, and SQLite's
progress handler is such a call, so kills land inside statements too.
"""

import itertools
import os
import random
import shutil
import signal
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import apsw

from tests.faults.victims import VICTIMS
from yesterlog.api import Memory
from yesterlog.events.log import schema


def run_worker(victim, home, kill_at):
    """Returns the ids that it acknowledged, and its number of calls if it lived to the end."""
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        calls = itertools.count()

        def count(*_):
            if next(calls) == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)

        apsw.connection_hooks.append(lambda db: db.set_progress_handler(lambda: False, 20))
        sys.settrace(count)
        try:
            with Memory.open(home) as memory:
                for ids in victim.work(memory):
                    os.write(writer, (" ".join(ids) + " ").encode())
            sys.settrace(None)
            os.write(writer, f"\n{next(calls)}".encode())
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(0)  # or it would go on as a second killer
    os.close(writer)
    with os.fdopen(reader) as pipe:
        ids, _, calls = pipe.read().partition("\n")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == (0 if calls else -signal.SIGKILL)
    return ids.split(), int(calls or 0)


def check(victim, home, acknowledged):
    """Returns what the home holds once the work has been run again."""
    with Memory.open(home) as memory:
        ids = [event.envelope.id for event in memory.events()]
        assert len(ids) == len(set(ids)) and set(acknowledged) <= set(ids)
        assert memory.verify().ok
        victim.check(memory)
        list(victim.work(memory))
        memories = memory.memories(project="shop", all=True)
        steps = sum(1 for _ in memory.events(types=["step.recorded"]))
        return sorted((m.text or "", m.status, len(m.sources)) for m in memories), steps


def kill(name, kills):
    victim, template, home = VICTIMS[name], Path(name), Path("home")
    with Memory.open(template) as memory:
        victim.prepare(memory)
        memory.catch_up()
        earlier = [event.envelope.id for event in memory.events()]

    def fresh():
        shutil.rmtree(home, ignore_errors=True)
        return shutil.copytree(template, home)

    with patch.object(schema, "MIGRATIONS", [*schema.MIGRATIONS, *victim.migrations]):
        expected = check(victim, fresh(), earlier)  # which also loads every module, before any fork
        _, calls = run_worker(victim, fresh(), None)
        rng, killed = random.Random(name), 0
        for _ in range(2 * kills):
            point = rng.randrange(calls)
            try:
                acknowledged, lived = run_worker(victim, fresh(), point)
                assert check(victim, home, earlier + acknowledged) == expected
            except Exception as error:
                error.add_note(f"{name}: after a kill at call {point} of {calls}")
                raise
            killed += not lived
            if killed == kills:
                break
    assert killed == kills
    print(f"{name}: {killed} kills", flush=True)


def main(kills, names):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        # A repair reads the clients' history, and must not find the user's.
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=path, YESTERLOG_EMBEDDER="none")
        for index, name in enumerate(names):
            kill(name, len(range(index, kills, len(names))))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:] or list(VICTIMS))
