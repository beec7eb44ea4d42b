"""The kinds of work that are killed. Their homes are small, since each kill replays one."""

import json

from tests.processors import test_repair
from tests.processors.learning.lessons.support import lesson
from tests.support import day, files_containing, step

MARKER = "zqxjkv"
PAIRS = 4


class Victim:
    migrations = ()

    def prepare(self, memory):
        memory.record([step(f"old step {n} in app/m{n}.py", ref=f"old{n}") for n in range(8)])
        memory.record([step(f"Remember that the staging host is {MARKER}.")])

    def work(self, memory):
        """Yields the ids that were acknowledged. Running it again must finish it."""
        return ()

    def check(self, memory):
        """What must hold right after a kill."""


class Append(Victim):
    batches = 5

    def work(self, memory):
        for batch in range(self.batches):
            yield memory.record(
                [step(f"We pin lib{n} because it breaks.", ref=f"{batch}-{n}") for n in range(3)]
            )

    def check(self, memory):
        assert len(memory.thread("s1")) % 3 == 0, "a batch is stored whole or not at all"


class Projection(Append):
    batches = 1

    def work(self, memory):
        yield from super().work(memory)
        memory.catch_up()


class Dream(Victim):
    def prepare(self, memory):
        for n in range(PAIRS):
            memory.remember(f"LIMIT_{n}=1", project="shop", at=day(0))
            memory.remember(f"LIMIT_{n}=2", project="shop", at=day(1))

    def work(self, memory):
        memory.dream(project="shop", now=day(2))
        return ()

    def check(self, memory):
        limits = [m.text for m in memory.memories(project="shop")]
        assert len(limits) in (PAIRS, 2 * PAIRS), "a dream applies whole or not at all"
        assert sum(text.endswith("=2") for text in limits) == PAIRS


class Erasure(Victim):
    def work(self, memory):
        memory.forget(match=MARKER, project="shop")
        return ()

    def check(self, memory):
        if any(memory.events(types=["event.erased"])):
            assert files_containing(memory.home, MARKER) == []


class Rebuild(Victim):
    def work(self, memory):
        memory.replay()
        return ()


def add_an_index(connection):
    connection.execute("CREATE TABLE copied AS SELECT id, envelope FROM events")
    connection.execute("CREATE INDEX copied_by_id ON copied(id)")


class Migration(Victim):
    migrations = (add_an_index,)


class Learn(Victim):
    def prepare(self, memory):
        self.lessons = []
        for text, words in (
            ("Give each migration a down step.", "this migration lacks its down step"),
            ("Keep prices in cents.", "these prices should be in cents"),
        ):
            ids = memory.record([step(words, session=f"s{n}", at=day(n)) for n in (1, 2)])
            self.lessons.append(lesson(text, *((id, words) for id in ids)))

    def work(self, memory):
        while batch := memory.learn_batch(project="shop").batch:
            learned = memory.learn_reply(batch, json.dumps({"lessons": self.lessons}))
            assert learned.kept == 2
            yield learned.memories

    def check(self, memory):
        waiting = memory.learn_backlog(project="shop").batches
        learned = len(memory.memories(project="shop"))
        assert (learned, waiting) in ((0, 1), (2, 0)), "a reply is asked for again or in effect"


class Repair(Victim):
    def prepare(self, memory):
        with test_repair.cruder():
            memory.import_paths(test_repair.write(), "shop")
            memory.extract()

    def work(self, memory):
        memory.repair("s.jsonl")
        assert set(test_repair.current(memory)) == {test_repair.RULE, test_repair.FEEDBACK}
        return ()


_KINDS = (Append, Projection, Dream, Erasure, Rebuild, Migration, Learn, Repair)
VICTIMS = {kind.__name__.lower(): kind() for kind in _KINDS}
