"""A home that a release left behind opens whole, with its projections and bookmarks."""

import json
import tarfile
from collections import Counter

import pytest

from tests.release import homes
from tests.release.homes import PROJECT
from tests.release.support import frozen, frozen_path
from yesterlog.api import Memory, Settings


@pytest.fixture
def expected(release, scratch_user):
    """Unpacks the home and its transcripts, and gives what the release saw in them."""
    with tarfile.open(frozen_path(release, "home.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # since Python 3.11.4
        archive.extractall(scratch_user)
    return frozen(release, "home")


def test_it_holds_what_it_held(expected, home):
    del expected["bookmarked"]
    with Memory.open(home) as memory:
        assert homes.contents(memory) == expected
        assert memory.verify(head=expected["head"]).ok
        assert not any(each.set_aside for each in memory.status().projections.values())


def test_it_answers_and_takes_more(expected, home):
    with Memory.open(home) as memory:

        def recalled(query):
            return [hit.text for hit in memory.recall(query, project=PROJECT).hits]

        assert recalled("api port")[0] == "The api port is 8080."
        assert any("Fix the cart total bug." in text for text in recalled("cart total bug"))
        assert not any("drawer" in text for text in recalled("door code drawer"))
        memory.remember("Refunds need a receipt.", project=PROJECT)
        memory.dream(project=PROJECT)
        assert recalled("refunds")[0] == "Refunds need a receipt."
        assert memory.verify(head=expected["head"]).ok


def test_its_passages_are_embedded(expected, home):
    with Memory.open(home, settings=Settings()) as memory:
        assert "yesterlog embed" in memory.recall("what is wrong", project=PROJECT).notes[0]
        result = memory.embed()
        assert result.embedded == result.total > 0
        found = memory.recall("the shopping basket's sum is wrong", project=PROJECT)
        assert not found.notes and any("cart total" in hit.text for hit in found.hits)


def steps(memory):
    """By content, since a duplicate would have another id."""
    events = memory.events(types=["step.recorded"])
    return Counter((e.envelope.session, json.loads(e.body)["text"]) for e in events if e.body)


@pytest.mark.parametrize("bookmarks", ["found", "lost"])
def test_importing_again_adds_no_duplicate(bookmarks, expected, home, scratch_user):
    transcripts, names = (scratch_user / "transcripts").resolve(), expected["bookmarked"]
    if bookmarks == "found":
        assert homes.move_bookmarks(home, names, homes.RECORDED_AT, transcripts) == len(names)
    row = {
        "type": "user",
        "uuid": "later",
        "timestamp": "2027-01-01T00:00:00Z",
        "sessionId": "later",
        "cwd": PROJECT,
        "message": {"role": "user", "content": "Said after the upgrade."},
    }
    with (transcripts / "claude-code/main.jsonl").open("a") as transcript:
        transcript.write(json.dumps(row) + "\n")
    with Memory.open(home) as memory:
        before = steps(memory)
        memory.import_paths([transcripts])
        after = steps(memory)
    # A better reader may find steps that the release left out.
    assert {step: after[step] for step in before} == before
    assert [n for (_, text), n in after.items() if text == "Said after the upgrade."] == [1]
