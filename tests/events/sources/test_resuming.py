import io
import random

import pytest

from tests.events.sources.support import (
    SAMPLES,
    answer,
    claude,
    codex,
    codex_turn,
    contents,
    lines,
    steps,
    texts,
    use,
    uuid7,
    write,
)
from tests.support import step
from yesterlog.api import Memory
from yesterlog.events.sources import batch, importer
from yesterlog.events.sources.claude_code.reader import ClaudeCodeReader
from yesterlog.events.sources.transcript import NO_RESULT

INTERLEAVED = [use(1, "a"), use(2, "b"), answer(3, "a", "A"), use(4, "c"), answer(5, "c", "C")]
INTERLEAVED += [answer(6, "b", "B"), claude(7, "user", "thanks")]
OLD_ROLLOUT = [codex("session_meta", id=uuid7(0), cwd="/gone/shop")]
OLD_ROLLOUT += [*codex_turn(1, "go", ("a", "ls", "A")), *codex_turn(2, "go", ("a", "ls", "B"))]
TRANSCRIPTS = {
    "interleaved": lines(INTERLEAVED).encode(),
    "old-rollout": lines(OLD_ROLLOUT).encode(),
    "steps": lines([step("yes", at="2026-03-02")] * 4).encode(),
    **{
        name: (SAMPLES / f"{name}.jsonl").read_bytes()
        for name in ("claude-code/main", "codex/code-mode", "codex/direct-tools", "codex/subagent")
    },
}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_a_file_read_at_every_cut_gives_what_the_whole_file_gives(memory, tmp_path, name):
    data, path = TRANSCRIPTS[name], tmp_path / "growing.jsonl"
    ends = [at for at, byte in enumerate(data) if byte == ord("\n")]
    inside = random.Random(1).sample(range(len(data)), 10)
    for cut in sorted({0, 1, *inside, *ends[::3], *(end + 1 for end in ends)}):
        path.write_bytes(data[:cut])
        memory.import_paths(path)
    with Memory.open(tmp_path / "whole") as whole:
        appended = whole.import_paths(path).appended
        assert contents(memory) == contents(whole)
    again = memory.import_paths(path)
    assert (again.appended, again.duplicates) == (0, appended)


def test_rows_before_the_checkpoint_are_not_read_again(memory, tmp_path, monkeypatch):
    path = write(tmp_path / "s.jsonl", INTERLEAVED)
    memory.import_paths(path)
    seen, read = set(), ClaudeCodeReader.read
    monkeypatch.setattr(
        ClaudeCodeReader, "read", lambda self, row: seen.add(row.line) or read(self, row)
    )
    assert memory.import_paths(write(path, [*INTERLEAVED, claude(8, "user", "more")])).appended == 1
    assert seen == {8}


def test_a_file_that_is_truncated_or_replaced_repeats_and_loses_nothing(memory, tmp_path):
    path = tmp_path / "s.jsonl"
    same_size = [*INTERLEAVED[:-1], claude(8, "user", "cheers")]
    for rows in (INTERLEAVED, same_size, INTERLEAVED[:3], INTERLEAVED[2:], INTERLEAVED):
        memory.import_paths(write(path, rows))
    assert texts(memory) == ["A", "C", "B", "thanks", "cheers"]


def test_an_abandoned_call_is_kept_and_so_is_its_late_result(memory, tmp_path):
    rows = [use(1, "a", command="make"), claude(2, "user", "stop"), answer(3, "a", "built")]
    for count in (1, 2, 3):
        memory.import_paths(write(tmp_path / "s.jsonl", rows[:count]))
    found = [(step.text, step.tool.input) for step in steps(memory, "tool")]
    assert found == [(NO_RESULT, {"command": "make"}), ("built", {"command": "make"})]


@pytest.mark.parametrize("where", ["append", "set_state"])
def test_an_interrupted_import_loses_and_repeats_nothing(memory, tmp_path, monkeypatch, where):
    path = write(tmp_path / "s.jsonl", [step(str(number)) for number in range(10)])
    monkeypatch.setattr(batch, "_MAX_ITEMS", 3)
    original = getattr(memory._home.log, where)

    def interrupted(*arguments):
        result = original(*arguments)
        if memory._home.log.head() > 3:
            raise KeyboardInterrupt
        return result

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(memory._home.log, where, interrupted)
        memory.import_paths(path)
    result = memory.import_paths(path)
    assert (result.appended, result.duplicates) == (7, 3)
    assert texts(memory) == list("0123456789")


def long_session(count):
    return [claude(n, "user", f"step {n} " + "word " * 4000) for n in range(count)]


def append(path, *rows):
    with path.open("a") as file:
        file.write(lines(rows))


def test_a_hook_reads_no_more_of_a_long_transcript(memory, tmp_path, monkeypatch):
    read = []

    class Counted(io.FileIO):
        def readinto(self, buffer):
            read.append(super().readinto(buffer))
            return read[-1]

    monkeypatch.setattr(importer, "_open", lambda file: io.BufferedReader(Counted(file.path)))

    def bytes_for_ten_hooks(count):
        path = write(tmp_path / f"{count}.jsonl", long_session(count))
        memory.import_paths(path, captured=True)
        read.clear()
        for number in range(count, count + 10):
            append(path, claude(number, "user", "more", uuid=f"new-{number}"))
            assert memory.import_paths(path, captured=True).appended == 1
        return sum(read)

    assert bytes_for_ten_hooks(300) < 2 * bytes_for_ten_hooks(30)


@pytest.mark.parametrize(
    ("change", "then"),
    [
        ("longer", "hook"),
        ("same", "no growth"),
        ("same", "new file"),
        ("same", "import"),
        ("same", "much growth"),
    ],
)
def test_a_change_early_in_a_followed_transcript_is_noticed(memory, tmp_path, change, then):
    rows = long_session(30)
    path = write(tmp_path / "s.jsonl", rows)
    memory.import_paths(path, captured=True)
    text = rows[5]["message"]["content"].replace("step", "edit" if change == "same" else "edited")
    rows[5] = claude(5, "user", text, uuid="new-5")
    if then != "no growth":
        rows.append(claude(30, "user", "more " * (20_000 if then == "much growth" else 1)))
    write(tmp_path / "new.jsonl", rows).replace(path) if then == "new file" else write(path, rows)
    memory.import_paths(path, captured=then != "import")
    assert text.strip() in texts(memory)
