import pytest

from yesterlog.projections.ledger.claim_keys import claim_keys


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Deploying", "we deploy"),
        ("retries", "retried"),
        ("CACHE_TTL=60", "CACHE_TTL=300"),
        ("It is.", "it is."),
    ],
)
def test_spellings_of_one_thing_share_a_key(one, other):
    assert claim_keys(one) & claim_keys(other)


def test_grammar_words_are_no_keys():
    assert not claim_keys("We are in the queue") & claim_keys("We are in the cache")


def test_a_subject_of_common_words_has_a_key_of_its_own():
    others = claim_keys("The orders table is large") | claim_keys("The search API is slow")
    assert claim_keys("The orders API is slow") & claim_keys("Orders API moved") - others


def test_a_long_note_has_a_bounded_number_of_keys():
    assert len(claim_keys(" ".join(f"word{number}" for number in range(50_000)))) < 500
