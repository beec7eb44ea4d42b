import pytest

from tests.support import day, erasure, files_containing, step
from yesterlog.projections.lexical import postings as lexical_postings
from yesterlog.projections.lexical.corpus import NOWHERE, load_corpus
from yesterlog.projections.lexical.postings import frequency, postings
from yesterlog.projections.lexical.terms import terms, words


def lexical(memory):
    return memory._home.projections.get("lexical")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pinned releases", "pinning release"),
        ("bought", "buying"),
        ("Café", "cafe"),
        ("get_user", "getUser"),
        ("don’t", "DONT"),
        ("the user's", "the user"),
        ("ＡＰＩ", "api"),
    ],
)
def test_forms_of_a_word_share_their_terms(one, other):
    assert terms(one) == terms(other)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("retry_worker", ["retrywork", "retri", "worker"]),
        ("HTTPServer", ["httpserver", "http", "server"]),
        ("C++ C# c", ["c++", "c#", "c"]),
        ("a+b", ["a", "b"]),
        ("9fceb02d0ae5", ["9fceb02d0ae5", "9fceb02"]),
        ("重试由", ["重", "重试", "试", "试由", "由"]),
        ("'\"*()", []),
    ],
)
def test_identifiers_are_kept_whole_and_split(text, expected):
    assert terms(text) == expected
    assert [term for _, found in words(text) for term in found] == expected


def test_an_erased_word_leaves_the_file_and_the_digest(memory, home):
    memory.record([step("the kept sentence")])
    before = lexical(memory).digest()
    (id,) = memory.record([step("zzqmarker stands here", tags=["zzqtag"], session="gone")])
    assert lexical(memory).digest() != before
    memory._home.recorder.append([erasure(id)])
    generation = lexical(memory)
    assert generation.digest() == before
    generation.projection.purge(generation.db)
    generation.database.empty_wal()
    assert not [f for f in files_containing(home, "zzq") if f.name.startswith("lexical")]


def test_the_digest_notices_lost_postings(memory):
    memory.record([step("first sentence"), step("second sentence")])
    generation = lexical(memory)
    before = generation.digest()
    generation.db.execute("DELETE FROM words_1 WHERE rowid = 1")
    assert generation.digest() != before


def test_a_late_step_takes_its_place_in_a_corpus_that_is_already_loaded(memory):
    memory.record([step("apple", at=day(1)), step("apple", at=day(3)), step("x", session=None)])
    generation = lexical(memory)
    first = load_corpus(generation, ["shop"])
    assert frequency(generation.db, first, "appl") == 2
    memory.record([step("apple", at=day(2))])
    second = load_corpus(lexical(memory), ["shop"])
    assert second.after.tolist() == [3, NOWHERE, NOWHERE, 1]
    assert second.before.tolist() == [NOWHERE, 3, NOWHERE, 0]
    assert frequency(generation.db, second, "appl") == 3
    assert first.after.tolist() == [1, NOWHERE, NOWHERE]


def test_postings_say_how_often_and_where(memory):
    memory.record([step("pear"), step("apple " + "filler " * 40 + "apple apple")])
    generation = lexical(memory)
    corpus = load_corpus(generation, ["shop"])
    found = postings(generation.db, corpus, "appl")
    assert [part.tolist() for part in found] == [[1], [3], [0b101]]
    assert [len(part) for part in postings(generation.db, corpus, "plum")] == [0, 0, 0]


def test_a_common_term_follows_new_steps_and_erasures(memory, monkeypatch):
    monkeypatch.setattr(lexical_postings, "LOCATED_UP_TO", 1)

    def holders():
        generation = lexical(memory)
        return postings(generation.db, load_corpus(generation, ["shop"]), "appl").rows.tolist()

    first, *_ = memory.record([step("apple pie"), step("pear"), step("apple tart")])
    assert holders() == holders() == [0, 2]
    memory.record([step("apple cake")])
    assert holders() == [0, 2, 3]
    memory.forget([first])
    assert holders() == [1, 2]
