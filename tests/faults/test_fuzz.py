"""Any input gives a result or a clear refusal, and leaves the log sound."""

import json
import random
import re
import zlib

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.events.sources.opencode_tables import ROWS, write_database
from tests.events.sources.support import SAMPLES
from tests.support import FIXTURES, day, files_containing, step
from yesterlog.api import InvalidInput, Memory

pytestmark = pytest.mark.slow
seeded = settings(
    max_examples=400,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)

ODD_VALUES = [None, True, -1, 2**70, 1e308, "", "\ud83d", "\0", "0001-01-01T00:00:00+14:00"]
ODD_VALUES += [[], [None], [[]], {}, {"type": {}}, [{"type": "text", "text": 1}]]
PHRASES = "\" ' * ( ) NEAR AND OR NOT ^ : - / . a.py 重试 \0 \ud83d"
PHRASES += " last since before March 31 0000 99999 ago weeks"
queries = st.text() | st.lists(st.sampled_from(PHRASES.split(" ")), max_size=8).map(" ".join)


def slots(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from slots(value[key])


def mutate(line, rng):
    """Put an odd value somewhere in the row, drop a field, or damage its bytes."""
    try:
        row = json.loads(line)
        holder, key = rng.choice(list(slots(row)))
    except (ValueError, IndexError):
        return line
    chance = rng.random()
    if chance < 0.1:
        cut = rng.randrange(len(line))
        return line[:cut] + rng.randbytes(2) + line[cut + rng.randrange(20) :]
    if chance < 0.3:
        del holder[key]
    else:
        holder[key] = rng.choice(ODD_VALUES)
    return json.dumps(row).encode()


@pytest.mark.parametrize("seed", range(4))
def test_mangled_transcripts(memory, tmp_path, seed):
    rng = random.Random(seed)
    samples = [path.read_bytes().splitlines() for path in sorted(FIXTURES.rglob("*.jsonl"))]
    samples += [
        [json.dumps(json.loads(p.read_bytes())).encode()] for p in FIXTURES.rglob("export.json")
    ]
    samples += [p.read_bytes().splitlines() for p in sorted(SAMPLES.glob("opencode/*.json"))]
    tool = {"name": "Bash", "input": {"command": "ls"}, "exit_code": 1, "files": ["a.py"]}
    native = step("x", role="tool", tool=tool, at=day(0).isoformat(), tags=["t"], author="a")
    samples.append([json.dumps(native).encode()] * 20)
    appended = 0
    for number in range(150):
        path = tmp_path / f"{number}.jsonl"
        lines = [mutate(line, rng) if rng.random() < 0.5 else line for line in rng.choice(samples)]
        path.write_bytes(b"\n".join(lines) + b"\n")
        try:
            appended += memory.import_paths([path]).appended
        except InvalidInput as error:
            assert path.name in str(error)
    memory.catch_up()
    status = memory.status()
    assert appended > 100 and memory.verify().ok
    assert not status.extraction.set_aside
    assert not [name for name, projection in status.projections.items() if projection.set_aside]


@pytest.mark.parametrize("seed", range(2))
def test_a_mangled_database(memory, tmp_path, seed):
    rng = random.Random(seed)

    def mangled(row):
        if "data" not in row or rng.random() < 0.7:
            return row
        data = mutate(json.dumps(row["data"]).encode(), rng)
        try:
            return row | {"data": json.loads(data)}
        except ValueError:
            return row | {"data": None}

    for number in range(40):
        memory.import_paths(write_database(tmp_path / f"{number}.db", map(mangled, ROWS)))
    memory.catch_up()
    assert memory.status().events > 20 and memory.verify().ok


def resealed(line):
    """With a checksum that fits, as a faulty writer would leave it."""
    try:
        row = msgspec.json.decode(line, type=dict)
    except (msgspec.MsgspecError, UnicodeError):
        return line
    row.pop("crc32", None)
    return msgspec.json.encode(
        row | {"crc32": zlib.crc32(msgspec.json.encode(row, order="sorted"))}
    )


@pytest.mark.parametrize("seed", range(4))
def test_mangled_files_of_sync(memory, tmp_path, seed):
    rng, folder = random.Random(seed), tmp_path / "carried"
    with Memory.open(tmp_path / "other") as other:
        other.import_paths([SAMPLES / "pi"], "shop")
        first, second, third = (other.remember(f"Use tabs{end}", project="shop") for end in ".!?")
        other.pin(other.correct(first, "Use spaces."))
        other.retract(second)
        other.dream(project="shop")
        other.link_projects("shop", project="store")
        other.forget([third])
        other.sync(folder)
    (path,) = folder.rglob("*.jsonl")
    sound = path.read_bytes()
    for number in range(20):
        # Other ids, or the events of a later file would be taken for those of the first.
        data = re.sub(rb'"[0-9a-f]{2}(?=[0-9a-f]{30}")', b'"%02x' % number, sound)
        lines = [mutate(line, rng) if rng.random() < 0.4 else line for line in data.splitlines()]
        path.with_stem(str(number)).write_bytes(b"\n".join(map(resealed, lines)))
    synced = memory.sync(folder)
    assert synced.received > 400 and len(synced.skipped) == 20
    memory.catch_up()
    assert memory.recall("cart total", project="shop").hits and memory.verify().ok
    memory.dream(project="shop")
    memory.resume(project="shop")
    memory.forget(match="Fix the cart total", all_projects=True)
    assert not files_containing(memory.home, "Fix the cart total")
    assert memory.sync().received == 0


@seeded
@given(query=queries, by=st.sampled_from(["step", "session"]))
def test_no_query_is_an_error(memory, query, by):
    (id,) = memory.record([step("支付重试 failed in a.py last March", ref="one", at=day(0))])
    hits = memory.recall(query, project="shop", by=by, explain=True).hits
    assert {hit.id for hit in hits} <= {id}


@seeded
@given(text=queries)
def test_any_text_can_be_remembered_and_dreamed_over(memory, text):
    id = memory.remember(f"note {text}", project="shop")
    memory.dream(project="shop")
    assert id in {record.id for record in memory.memories(project="shop", all=True)}
