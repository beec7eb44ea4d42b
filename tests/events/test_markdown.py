from contextlib import suppress

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from tests.support import START
from yesterlog.events import markdown
from yesterlog.events.admission.admit import Admission
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.errors import InvalidInput
from yesterlog.events.model import Draft
from yesterlog.events.sources.markdown.rules import split_rules
from yesterlog.processors.sharing import records

SAMPLE = "---\nauthor: No\ntags: [1.10, café]\n---\n\nIt’s naïve.\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    document = markdown.parse(markdown.decode(SAMPLE.replace("\n", line_end).encode(encoding)))
    assert document == ({"author": "No", "tags": ["1.10", "café"]}, "It’s naïve.")


def test_another_encoding_is_refused_rather_than_misread():
    with pytest.raises(InvalidInput, match="not UTF-8"):
        markdown.decode("Порт восемь".encode("cp1251"))


def test_a_horizontal_rule_is_not_front_matter():
    text = "---\nJust prose here.\n---\nMore."
    assert markdown.parse(text) == ({}, text)


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        (BOMB, "aliases"),
        ("a: " + "[" * 5000, "nested"),
        ("a: " + "x" * 2**19, "over"),
        ("a: !!python/name:os.getcwd", "broken"),
        ("a: !!int x", "broken"),
        ("a: &a [*a]", "broken"),
        ("a: 1\nb: c: d", "line 3"),
        ("id: 1\nid: 2", "twice"),
    ],
    ids=lambda value: value[:12],
)
def test_hostile_or_broken_yaml_is_refused(block, reason):
    with pytest.raises(InvalidInput, match=reason):
        markdown.parse(f"---\n{block}\n---\nText")


PIECES = [
    *["---\n", "...\n", "\n", "\r\n", "  ", "\t", "- ", "1. ", "# ", "> ", "```", "|a|b|\n|-|-|\n"],
    *["id: ", "at: ", "tags: ", "digest: ", "type: ", "targets: ", "description: ", "<<: ", "? "],
    *["[", "]", "{", "}", "&a ", "*a ", "'", '"', "\\U", "\\x", "**", ":", "<!--", "<<<<<<< "],
    *["!!int ", "!!set ", "!!binary ", "!!timestamp ", "!!bool ", "!!merge ", "!!omap ", "%YAML "],
    *["2026-03-02", "9999-12-31T23:59:59-23:00", "memory.pinned", "event.erased", "FFFFFFFF"],
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join)
files = st.builds("---\nk: {}\n---\n{}".format, texts, texts) | texts


@pytest.mark.slow
@seed(1)
@settings(max_examples=3000, deadline=None, database=None)
@given(files.map(str.encode) | st.binary())
def test_any_bytes_are_read_or_refused_with_a_reason(data):
    def as_rules(text):
        return split_rules(markdown.parse(text, lenient=True).text)

    for read in (as_rules, records.read_memory, records.read_decision):
        with suppress(InvalidInput):
            read(markdown.decode(data))


@pytest.mark.slow
@seed(1)
@settings(max_examples=1000, deadline=None, database=None)
@given(texts.filter(lambda text: text.strip().strip("\x1a")), st.lists(texts, max_size=2), texts)
def test_any_memory_is_read_back_as_it_was_written(text, tags, author):
    body = MemoryNoted(text, tags=tuple(tags))
    draft = Draft(id="1e3", body=body, project="p", origin="user", at=START)
    event = Admission("home", redact=False).admit(draft, START)
    content = records.write_memory(event, author, str).content
    for saved in (content, content.replace("\n", "\r\n")):
        read = records.read_memory(markdown.decode(saved.encode()))
        assert (read.id, read.is_intact, read.at) == ("1e3", True, START)
        assert read.note.text.split() == event.read(MemoryNoted).text.split()
