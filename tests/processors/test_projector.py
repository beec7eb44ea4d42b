import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support import day, erasure, step
from yesterlog.api import Memory, Settings
from yesterlog.events.bodies.sessions import Step
from yesterlog.events.log.store import Log
from yesterlog.events.recorder import Recorder
from yesterlog.processors import projector
from yesterlog.projections import digest_rows
from yesterlog.projections.store import ProjectionStore

WORDS = "pin httpx proxy retry_worker billing/tax.py 支付重试 cache flaky deploy ValueError: boom"
QUERIES = ["why pin httpx", "billing/tax.py", "重试", "flaky deploy cache", "ValueError: boom"]


class Texts:
    """Applies each event as an insert, so that an event applied twice shows."""

    name = "texts"
    version = 1

    def create(self, db):
        db.execute("CREATE TABLE texts(id, text)")

    def apply(self, db, events):
        for event in events:
            if event.envelope.type == Step.TYPE:
                text = event.read(Step).text
                db.execute("INSERT INTO texts VALUES(?, ?)", (event.envelope.id, text))
                if text == "poison":
                    raise ValueError(text)

    def erase(self, db, events):
        db.executemany("DELETE FROM texts WHERE id = ?", [(e.envelope.id,) for e in events])

    def digest(self, db):
        return digest_rows(db.execute("SELECT * FROM texts"))


@pytest.fixture
def log(memory, home):
    with closing(Log(home / "log.db")) as log:
        yield log


@pytest.fixture
def store(home, log):
    with closing(ProjectionStore(home / "projections", Texts(), log)) as store:
        yield store


def texts(store):
    return [text for (text,) in store.live().db.execute("SELECT text FROM texts")]


def test_racing_projectors_apply_each_event_once(memory, home, log, store):
    memory.record([step(str(n)) for n in range(300)])

    def race(batch_size):
        own = ProjectionStore(home / "projections", Texts(), log)
        projector.catch_up(log, [own.live()], batch_size=batch_size)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(race, [1, 3, 7, 50]))
    assert texts(store) == [str(n) for n in range(300)]


def test_a_bad_event_is_dead_lettered_and_stops_nothing(memory, log, store):
    _, poison, _ = memory.record([step("a"), step("poison"), step("b")])
    projector.catch_up(log, [store.live()])
    assert texts(store) == ["a", "b"]
    assert [(event.id, event.error) for event in store.live().dead_letters()] == [
        (poison, "ValueError")
    ]


def test_a_rebuild_resumes_while_the_old_generation_serves(memory, home, log, store):
    memory.record([step(str(n)) for n in range(10)])
    projector.catch_up(log, [store.live()])
    old, seen = store.live().database.path, []

    def interrupt(task, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        projector.rebuild(log, store, batch_size=4, progress=interrupt)
    assert store.live().database.path == old
    projector.rebuild(log, store, batch_size=4, progress=lambda _, done, total: seen.append(total))
    assert set(seen) == {6}
    assert texts(store) == [str(n) for n in range(10)]
    assert not old.exists()


def test_a_new_version_is_built_afresh(memory, home, log, store):
    memory.record([step("a")])
    projector.catch_up(log, [store.live()])
    newer = Texts()
    newer.version = 2
    assert ProjectionStore(home / "projections", newer, log).live().position == 0


def test_projections_of_another_log_are_not_trusted(tmp_path):
    for name in ("apples", "pears"):
        with Memory.open(tmp_path / name) as memory:
            memory.record([step(f"we grow {name}")])
            memory.catch_up()
    shutil.copy(tmp_path / "pears/log.db", tmp_path / "apples/log.db")
    with Memory.open(tmp_path / "apples") as memory:
        assert memory.recall("pears", project="shop").hits[0].text == "we grow pears"


def observed(memory):
    digests = {name: status.digest for name, status in memory.status().projections.items()}
    answers = [
        [(hit.id, hit.text) for hit in memory.recall(query, project=project, now=day(99)).hits]
        for query in QUERIES
        for project in ("shop", "blog")
    ]
    return digests, answers


def random_history(memory, log, rng):
    ids = []
    for _ in range(rng.randint(40, 90)):
        project, at = rng.choice(["shop", "blog"]), day(rng.randint(0, 30))
        text = " ".join(rng.choices(WORDS.split(), k=rng.randint(1, 12)))
        chance = rng.random()
        if chance < 0.1 and ids:
            target, project = rng.choice(ids)
            Recorder(log).append([erasure(target, project=project)])
        elif chance < 0.2:
            ids.append((memory.remember(text, project=project, at=at), project))
        else:
            fields = {"role": rng.choice(["user", "assistant", "tool"]), "at": at}
            if fields["role"] == "tool":
                files = rng.sample(["billing/tax.py", "app.py"], 1)
                fields["tool"] = {"name": "Bash", "exit_code": rng.randint(0, 1), "files": files}
            fields["privacy_tags"] = ["private"] * (rng.random() < 0.1)
            session = rng.choice(["s1", "s2", "s3", None])
            (id,) = memory.record([step(text, project=project, session=session, **fields)])
            ids.append((id, project))
        if rng.random() < 0.2:
            observed(memory)


@pytest.mark.parametrize("seed", range(6))
def test_replay_gives_the_same_digests_and_answers(home, log, seed):
    rng = random.Random(seed)
    settings = Settings() if seed == 0 else Settings(embedder="none")
    with Memory.open(home, settings=settings) as memory:
        random_history(memory, log, rng)
        memory.catch_up()
        live = observed(memory)
        assert any(live[1])
        assert memory.verify().ok
    shutil.rmtree(home / "projections")
    with Memory.open(home, settings=settings) as memory:
        replayed = memory.replay()
        assert observed(memory) == live
        assert not any(status.set_aside for status in replayed.values())
        for name in replayed.keys() - {"vector"}:
            projector.rebuild(
                log, memory._home.projections.store(name), batch_size=rng.randint(1, 20)
            )
        assert observed(memory) == live


@pytest.mark.parametrize("spared_bytes", [0, 3 * 4096])
def test_a_garbled_projection_is_rebuilt_by_itself(home, log, spared_bytes):
    with Memory.open(home) as memory:
        random_history(memory, log, random.Random(7))
        before = observed(memory)
    for path in (home / "projections").glob("*.db"):
        content = path.read_bytes()
        path.write_bytes(
            content[:spared_bytes] + b"garbage!" * ((len(content) - spared_bytes) // 8)
        )
    with Memory.open(home) as memory:
        assert observed(memory) == before
