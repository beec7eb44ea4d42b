import io
import json
import os
import pty
import select
import subprocess
import sys

import pytest

from tests.processors.learning.lessons.support import RULE, current, lesson, said, suggested, teach

SHOP = ("--project", "shop")
WORDS = "where is the down step of this migration"


@pytest.fixture
def piped(monkeypatch):
    return lambda data: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_answers_a_batch_and_decides(memory, cli, piped, encoding):
    step = said(memory, WORDS, 1)
    batch = cli.json("learn", "--batch", *SHOP)
    assert batch["steps"] == [step] and WORDS in batch["prompt"]
    piped(b'{"lessons": [')
    refused = cli("learn", "--reply", batch["batch"])
    assert refused.status == 1 and "still waits" in refused.err
    assert batch["batch"] in cli("learn", "--batch", *SHOP).err

    reply = {"lessons": [lesson(RULE, (step, "the down step"), paths=["db/*"])]}
    piped(json.dumps(reply).encode(encoding))
    counts = cli.json("learn", "--reply", batch["batch"], *SHOP)
    assert (counts["kept"], counts["suggested"], counts["dropped"]) == (0, 1, 0)
    assert cli.json("learn", "--batch", *SHOP)["batch"] is None

    (waiting,) = cli.json("suggestions", *SHOP)["suggestions"]
    assert (waiting["text"], waiting["sessions"]) == (RULE, ["s1"])
    assert "for db/*" in cli("suggestions", *SHOP).out
    assert "Waiting for your review: 1" in cli("memories", *SHOP).err
    assert cli.json("dismiss", waiting["id"][:10]) == {"ids": [waiting["id"]]}
    assert suggested(memory) == current(memory) == []
    cli.json("accept", waiting["id"])
    assert current(memory) == [RULE]


def test_a_memory_can_be_about_some_files(memory, cli):
    cli.json("remember", RULE, "--path", "db/*", "--path", "seeds/*.sql", *SHOP)
    assert memory.memories(project="shop")[0].paths == ("db/*", "seeds/*.sql")
    assert "for db/* seeds/*.sql" in cli("memories", *SHOP).out


def test_one_pass_with_single_keys(memory):
    for number, topic in enumerate(("tabs", "changelog entries", "squash merges", "pnpm", "UTC")):
        teach(memory, f"Use {topic}.", f"I want {topic} here", number)
    first, second, _, *rest = suggested(memory)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "yesterlog.api.cli", "suggestions", *SHOP]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        asked, up_arrow = b"[q]uit ", b"\x1b[A"
        keys = [(asked, b"a"), (asked, b"e"), (b"> Use", b" Always.\r"), (asked, up_arrow + b"d")]
        for prompt, key in (*keys, (asked, b"s"), (asked, b"q"), (b"left 2", b"")):
            shown = b""
            while prompt not in shown:
                assert select.select([ours], [], [], 60)[0], shown
                shown += os.read(ours, 4096)
            os.write(ours, key)
    os.close(ours), os.close(theirs)
    assert process.returncode == 0
    assert (current(memory), suggested(memory)) == ([first, f"{second} Always."], rest)
