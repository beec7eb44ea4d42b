import bz2
import gzip
import json
import lzma

import pytest
import zstandard

from tests.events.sources.support import SAMPLES, claude, contents, lines, texts, write
from tests.support import step
from yesterlog.api import InvalidInput, Memory
from yesterlog.events.sources import rows, streams

STEPS = [step('café "a" \\', at="2026-03-02T09:00:00Z"), step("} ] {", at="2026-03-14T09:00:00Z")]
CLEAN = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in STEPS)
DATA = CLEAN.encode()
SPELLINGS = {
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "joined files": b"".join(line.encode("utf-8-sig") for line in CLEAN.splitlines(True)),
    "CRLF": DATA.replace(b"\n", b"\r\n"),
    "CR": DATA.replace(b"\n", b"\r"),
    "blank lines": b"\n \n" + DATA.replace(b"\n", b"\n\n"),
    "no last newline": DATA.rstrip(),
    **{
        name: CLEAN.encode(name)
        for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    "array": json.dumps(STEPS).encode(),
    "indented array": json.dumps(STEPS, indent=2).encode("utf-8-sig"),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in STEPS).encode(),
    "gzip": gzip.compress(DATA),
    "xz": lzma.compress(DATA),
    "bzip2": bz2.compress(DATA),
    "zstd frames": zstandard.compress(DATA[:50]) + zstandard.compress(DATA[50:]),
    "letter case": DATA.replace(b'"role": "user"', b'"Role": "USER"'),
    "other times": DATA.replace(b"2026-03-14T09:00:00Z", b"14.03.2026 10:00 +01:00"),
}


def imported(memory, tmp_path, data):
    """The line and reason of each skip."""
    (tmp_path / "input").write_bytes(data)
    skips = []
    result = memory.import_paths(tmp_path / "input", on_skip=skips.append)
    assert result.skipped == len(skips)
    return [(skip.line, skip.reason) for skip in skips]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_saved_another_way_gives_the_same_events(memory, tmp_path, monkeypatch, spelling):
    monkeypatch.setattr(rows, "CHUNK_BYTES", 1)
    assert imported(memory, tmp_path, SPELLINGS[spelling]) == []
    with Memory.open(tmp_path / "clean") as clean:
        imported(clean, tmp_path, DATA)
        assert contents(memory) == contents(clean)
    assert texts(memory) == [row["text"] for row in STEPS]


def test_bad_lines_are_reported_until_they_are_mended_and_the_rest_goes_in(memory, tmp_path):
    bad = [
        step("x", at="01/02/2026"),
        step("x", role="robot"),
        [1],
        step("x", privacy_tags=["no_mem"]),
    ]
    data = b"title\n" + DATA + b"\n" + lines(bad).encode() + b'{"role": "user", "te'
    for _ in range(2):
        reasons = dict(imported(memory, tmp_path, data))
        assert sorted(reasons) == [1, 5, 6, 7, 8, 9]
    assert "ambiguous" in reasons[5] and "`role`" in reasons[6] and "cut short" in reasons[9]
    assert len(texts(memory)) == 2


@pytest.mark.parametrize("row", [step("a MARK b"), claude(1, "user", "a MARK b")])
@pytest.mark.parametrize("damage", [rb"\ud83d", b"\xff", b"\xf0\x9f", b"\xed\xa0\xbd"])
def test_half_an_emoji_or_invalid_utf8_is_repaired(memory, tmp_path, row, damage):
    assert imported(memory, tmp_path, lines([row]).encode().replace(b"MARK", damage)) == []
    assert texts(memory) == ["a \ufffd b"]


@pytest.mark.parametrize("depth", [150, 200_000])
def test_deep_nesting_is_refused(memory, tmp_path, depth):
    nested = b"[" * depth + b"]" * depth
    deep = b'{"role": "tool", "text": "", "tool": {"name": "t", "input": %s}}\n' % nested
    ((line, reason),) = imported(memory, tmp_path, deep + DATA)
    assert line == 1 and "nested more than 100" in reason
    assert len(texts(memory)) == 2


def test_an_overlong_line_is_refused_and_the_next_is_read(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MAX_LINE_BYTES", 1000)
    long = lines([step("x" * 3 * streams.CHUNK_BYTES)]).encode()
    assert imported(memory, tmp_path, long + DATA) == [(1, "the line is over 64 MiB")]
    assert len(texts(memory)) == 2


@pytest.mark.parametrize(
    "damaged", [gzip.compress(DATA)[:-4], json.dumps([*STEPS, step("x")]).encode()[:-9]]
)
def test_what_comes_before_a_files_damage_goes_in(memory, tmp_path, damaged):
    ((_, reason),) = imported(memory, tmp_path, damaged)
    assert "damaged" in reason or "cut short" in reason
    assert len(texts(memory)) == 2


@pytest.mark.parametrize("data", [b"a,b\n1,2\n", b'{"other": 1}\n', bytes(range(256))])
def test_an_unknown_file_is_an_error_if_named_and_counted_in_a_folder(memory, tmp_path, data):
    (tmp_path / "unknown").write_bytes(data)
    good = write(tmp_path / "good.jsonl", STEPS)
    with pytest.raises(InvalidInput, match=r"unknown: .*Claude Code, Codex, .*Cursor, .*OpenCode"):
        memory.import_paths([tmp_path / "unknown", good])
    result = memory.import_paths(tmp_path)
    assert (result.appended, result.duplicates, result.skipped, result.passed_over) == (0, 2, 0, 1)


def mutations(value):
    """The value with each of its parts, in turn, replaced by one of another type."""
    yield from (None, 7, "x", [[]], {"type": []})
    if isinstance(value, dict):
        for key, item in value.items():
            yield from ({**value, key: changed} for changed in mutations(item))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in mutations(value[0]))


@pytest.mark.parametrize(
    "name",
    [
        *("claude-code/subagent.jsonl", "codex/direct-tools.jsonl", "opencode/subagent.json"),
        *("opencode2/export.json", "pi/main.jsonl", "gemini/compacted.jsonl", "copilot/main.jsonl"),
    ],
)
def test_a_field_of_the_wrong_type_never_stops_an_import(memory, tmp_path, name):
    sound = [json.loads(line) for line in (SAMPLES / name).read_text().splitlines()]
    broken = [changed for row in sound for changed in mutations(row)]
    result = memory.import_paths(write(tmp_path / "s.jsonl", sound + broken))
    assert result.appended and 0 < result.skipped < len(broken)
