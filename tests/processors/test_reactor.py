import subprocess
import sys

import msgspec
import pytest

from tests.support import erasure, step
from yesterlog.api import Memory
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.model import Event
from yesterlog.processors.learning.extractor import Extractor
from yesterlog.processors.reactor import Reactor

# Dies inside the transaction of its third batch, after appending and before the checkpoint.
DYING = """
import os
from yesterlog.api import Memory
from yesterlog.events.log.store import Log
from yesterlog.processors import reactor

reactor.BATCH_SIZE, set_state, calls = 10, Log.set_state, []
def die(*arguments):
    calls.append(1)
    return os._exit(9) if len(calls) == 3 else set_state(*arguments)
memory = Memory.open()
Log.set_state = die
memory.extract()
"""
EXTRACTING = """
from yesterlog.api import Memory
from yesterlog.processors import reactor

reactor.BATCH_SIZE = 3
print(len(Memory.open().extract()))
"""


def rules(numbers):
    return [step(f"we pin package{n} because release {n} is broken") for n in numbers]


def noted(memory):
    return list(memory.events(types=[MemoryNoted.TYPE]))


def test_after_a_kill_each_job_takes_effect_once_and_a_bad_one_is_dead_lettered(memory):
    memory.record(rules(range(15)))
    envelope = msgspec.structs.replace(next(iter(memory.events())).envelope, id="torn")
    memory._home.log.append([Event(envelope, b'{"role": 7}')])
    memory.record(rules(range(15, 99)))

    assert subprocess.run([sys.executable, "-c", DYING], check=False).returncode == 9
    assert (len(noted(memory)), memory.extraction_status().lag) == (19, 80)
    memory.extract()

    status = memory.extraction_status()
    assert (len(noted(memory)), status.lag) == (99, 0)
    assert [(item.id, item.error) for item in status.set_aside] == [("torn", "ValidationError")]
    assert memory.status().extraction == status
    memory._home.recorder.append([erasure("torn")])
    assert memory.extraction_status().set_aside == []


def test_processes_share_the_work(memory):
    memory.record(rules(range(60)))
    command = [sys.executable, "-c", EXTRACTING]
    workers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert sum(int(worker.communicate()[0]) for worker in workers) == len(noted(memory)) == 60


def test_a_step_that_is_erased_during_a_batch_leaves_no_memory(memory, home):
    first, second = memory.record(rules(range(2)))

    def begin_batch():
        with Memory.open(home) as other:
            other._home.recorder.append([erasure(first)])
        return Extractor(memory._home.log)

    appended = Reactor("test", memory._home.recorder, [Step.TYPE]).run(begin_batch, "Testing")
    assert [event.envelope.causes for event in appended] == [(second,)]


def test_a_fault_of_the_machine_sets_nothing_aside(memory):
    memory.record(rules(range(1)))
    reactor = Reactor("test", memory._home.recorder, [Step.TYPE])

    def react(event):
        raise OSError("no space left")

    with pytest.raises(OSError, match="no space"):
        reactor.run(lambda: react, "Testing")
    assert (reactor.lag(), reactor.dead_letters()) == (1, [])
