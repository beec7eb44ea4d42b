import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals.changed_facts import PAIRS, REPLACED, SAME, STILL_TRUE, read_pairs
from yesterlog.processors.dreaming.claims.compare import compare
from yesterlog.processors.dreaming.claims.words import spellings
from yesterlog.projections.ledger.claim_keys import MAX_CHARACTERS, claim_keys

TUNING = read_pairs(PAIRS / "tuning.txt")


def relation(older, newer, similarity=None):
    return compare(older, newer, similarity).relation


def relations(label):
    return [relation(pair.older, pair.newer) for pair in TUNING if pair.label == label]


@pytest.mark.parametrize("similarity", [None, 0.7])
def test_no_true_fact_among_the_known_pairs_is_retired(similarity):
    true = [pair for pair in TUNING if pair.label == STILL_TRUE]
    assert len(true) > 400
    retiring = ("same", "replaces")
    assert [pair for pair in true if relation(pair.older, pair.newer, similarity) in retiring] == []


def test_most_known_changes_replace_and_none_is_taken_for_a_rewording():
    found = relations(REPLACED)
    assert found.count("replaces") / len(found) > 0.85
    assert found.count("unrelated") / len(found) < 0.04
    assert "same" not in found


def test_most_known_rewordings_are_the_same_and_none_replaces():
    found = relations(SAME)
    assert found.count("same") / len(found) > 0.9
    assert "replaces" not in found


def test_notes_that_retire_one_another_share_a_key():
    retiring = [p for p in TUNING if relation(p.older, p.newer) in ("same", "replaces")]
    apart = [p for p in retiring if claim_keys(p.older).isdisjoint(claim_keys(p.newer))]
    assert len(apart) <= len(retiring) // 200


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("we install packages with npm", "we moved from npm to pnpm"),
        ("we moved from npm to pnpm", "bun replaces pnpm"),
        ("we install packages with npm", "we install packages with bun"),
        ("The upload limit is 10 MB.", "Raised the upload limit to 1 GB."),
        ("POOL_SIZE=4", "POOL_SIZE=16"),
        ("Mira is the release captain.", "The release captain is Olek."),
        ("Exports are kept in /srv/out.", "Exports were moved to /data/exports."),
        ("Tracing is on in staging.", "Tracing is disabled in staging."),
        ("The bot closes stale issues.", "The bot doesn’t close stale issues any more."),
        (
            "The API is on port 80 and the UI is on port 81.",
            "The API is on port 90; the UI is on port 81.",
        ),
    ],
)
def test_a_new_value_replaces_the_old(older, newer):
    assert relation(older, newer) == "replaces"


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("billing uses Postgres", "search uses SQLite"),
        ("The gateway accepts gzip.", "The gateway now accepts brotli."),
        ("Never commit keys.", "Never commit binaries."),
        ("Tracing is on in staging.", "Tracing is off in production."),
        ("Build 12 took 4 minutes.", "Build 13 took 9 minutes."),
        ("The sync runs at 02:00.", "The sync also runs at 14:00."),
        ("The sync runs at 02:00.", "Should the sync run at 14:00?"),
        ("The sync runs at 02:00.", "We plan to move the sync to 14:00."),
        ("The sync runs at 02:00.", "The sync used to run at 14:00."),
        ("The web app uses webpack.", "The admin app moved from webpack to Vite."),
    ],
)
def test_a_second_fact_is_no_conflict(older, newer):
    assert relation(older, newer) == "unrelated"


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The API is on port 80 and the UI is on port 81.", "The API is on port 90."),
        ("The timeout is 30s.", "The timeout is temporarily 300s."),
        ("The timeout is 30s.", "In CI the timeout is now 300s."),
        ("Quillon was designed by Ada Brook.", "Quillon was designed by Teo Marsh."),
        ("Teo plays the part of narrator.", "Teo plays the part of villain."),
    ],
)
def test_a_partial_or_doubtful_change_retires_nothing(older, newer):
    assert relation(older, newer) == "unsure"


REWORDINGS = [
    "Always run the tests before committing.",
    "Run the test suite before you commit.",
    "Before committing, run the tests.",
    "Tests must be run prior to every commit.",
    "Never commit without running the tests.",
]


@pytest.mark.parametrize("older", REWORDINGS)
def test_five_rewordings_are_the_same_with_no_model(older):
    assert {relation(older, newer) for newer in REWORDINGS} == {"same"}


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("port 8080", "port 8081"),
        ("The app runs on port 8080.", "The app runs on port 8081."),
        ("Billing calls search.", "Search calls billing."),
        ("Lint before you test.", "Test before you lint."),
        ("Run the tests before merging.", "Run the tests after merging."),
        ("Copy from staging to production.", "Copy from production to staging."),
        ("Run the tests before pushing.", "Run the unit tests before pushing."),
        ("Commit the lockfile.", "Do not commit the lockfile."),
        ("Pass -v to the runner.", "Pass -V to the runner."),
        ("The count must be > 5.", "The count must be < 5."),
        ("The offset is 5.", "The offset is -5."),
        ("The core is written in C.", "The core is written in C++."),
        ("Users can rotate keys.", "Users must rotate keys."),
        ("Deploys need a review and a ticket.", "Deploys need a review or a ticket."),
        ("Pin httpx because the proxy breaks.", "Pin httpx."),
        ("Tests need Docker.", "Some tests need Docker."),
        ("端口是8080", "端口是8081"),
    ],
)
def test_close_wording_with_another_meaning_never_merges(older, newer):
    assert relation(older, newer, similarity=0.99) != "same"


def test_a_close_embedding_lets_a_rewording_add_a_verb():
    pair = ("Run the tests before pushing.", "Tests must pass before pushing.")
    assert (relation(*pair), relation(*pair, similarity=0.95)) == ("unrelated", "same")


def test_a_close_embedding_shows_a_change_in_other_words_but_retires_nothing():
    pair = ("We keep one big repository.", "Each service has a home of its own now.")
    assert (relation(*pair), relation(*pair, similarity=0.99)) == ("unrelated", "unsure")


def test_a_long_note_is_only_compared_as_a_whole():
    long = "The timeout is 30s. " * (MAX_CHARACTERS // 10)
    assert relation(long, long + "\n") == "same"
    assert relation(long, "The timeout is 60s.") == "unrelated"
    assert relation("The timeout is 30s. " * 9, "The timeout is 60s.") == "unrelated"


WORDS = sorted({word for pair in TUNING[::7] for word in f"{pair.older} {pair.newer}".split()})
GRAMMAR = spellings("is not now to from the = : , and ( ) ` no with by instead of 5 min moved use")
PIECES = st.lists(
    st.sampled_from(WORDS) | st.sampled_from(sorted(GRAMMAR)) | st.text(max_size=3), max_size=6
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(PIECES, PIECES, PIECES)
def test_any_text_gets_a_verdict_and_is_the_same_as_itself(start, one, other):
    older, newer = " ".join(start + one), " ".join(start + other)
    assert relation(older, newer) in ("same", "replaces", "unsure", "unrelated")
    assert relation(older, older) == "same"
    assert claim_keys(older)
