"""A log of each released format opens whole. The frozen files are never edited."""

import json
import lzma

import pytest

from tests.formats import FROZEN, HISTORY, contents
from tests.support import step
from yesterlog.api import Memory
from yesterlog.events.bodies import known_bodies
from yesterlog.events.log.schema import MIGRATIONS


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def version(request):
    return request.param


@pytest.fixture
def thawed(version, home):
    home.mkdir()
    (home / "log.db").write_bytes(lzma.decompress((FROZEN / f"{version}.db.xz").read_bytes()))
    with Memory.open(home) as memory:
        yield memory


def test_it_holds_what_it_held(thawed, version):
    expected = json.loads((FROZEN / f"{version}.json").read_text())
    assert contents(thawed) == expected
    assert thawed.verify(head=expected["head"]).ok
    assert not any(p.set_aside for p in thawed.status().projections.values())


def test_every_body_still_decodes(thawed):
    kept = [event for event in thawed.events() if event.body]
    bodies = [event.read(known_bodies()[event.envelope.type]) for event in kept]
    assert len({type(body) for body in bodies}) >= 21


def test_it_answers_and_takes_more(thawed):
    assert thawed.recall("api port", project="shop").hits[0].text == "The api port is 8080."
    assert "retry_worker" in thawed.recall("重试", project="shop").hits[0].text
    assert thawed.recall("door code drawer", project="shop").hits == []
    assert thawed.import_paths([HISTORY]).appended == 0
    thawed.record([step("One more step.")])
    assert thawed.verify().ok
