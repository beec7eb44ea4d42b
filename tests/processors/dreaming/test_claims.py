import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yesterlog.processors.dreaming.claims.compare import compare, may_merge
from yesterlog.projections.ledger.claim_keys import MAX_CHARACTERS, claim_keys


def relation(older, newer):
    return compare(older, newer).relation


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("we install packages with npm", "we moved from npm to pnpm"),
        ("we moved from npm to pnpm", "bun replaces pnpm"),
        ("The upload limit is 10 MB.", "Raised the upload limit to 1 GB."),
        ("POOL_SIZE=4", "POOL_SIZE=16"),
        ("Mira is the release captain.", "The release captain is Olek."),
        ("Exports are kept in /srv/out.", "Exports were moved to /data/exports."),
        ("Tracing is on in staging.", "Tracing is disabled in staging."),
        ("The bot closes stale issues.", "The bot doesn’t close stale issues any more."),
        ("Search is served by Solr.", "We migrated search from Solr to OpenSearch."),
        ("Lint with flake8.", "Lint with ruff instead of flake8."),
        ("Carts expire after 7 days.", "Carts now expire after 2 weeks."),
        ("Avatars are stored on disk.", "Avatars are now stored in S3."),
    ],
)
def test_a_new_value_replaces_the_old(older, newer):
    assert relation(older, newer) == "replaces"
    assert claim_keys(older) & claim_keys(newer)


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
        ("The package is published to npm.", "We moved from npm to pnpm."),
        ("Tag a release if tests pass.", "Tag a release if tests don't pass."),
        ("The timeout is 30s.", "The timeout is temporarily 300s."),
        ("The timeout is 30s.", "In CI the timeout is 300s."),
        ("The web app uses webpack.", "The admin app moved from webpack to Vite."),
    ],
)
def test_a_second_fact_is_no_conflict(older, newer):
    assert relation(older, newer) == "unrelated"


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The API port is 80. The UI port is 81.", "The API port is 90."),
        ("The server listens on port 80.", "The server listens on port 443."),
        ("we install packages with npm", "we install packages with bun"),
        ("Use npm.", "Use pnpm instead of npm in the docs folder."),
        ("CI runs on Python 3.11.", "CI runs on Python 3.12."),
        ("The database is Postgres.", "The database moved to Frankfurt."),
        ("Quillon was designed by Ada Brook.", "Quillon was designed by Teo Marsh."),
    ],
)
def test_a_partial_or_doubtful_change_retires_nothing(older, newer):
    assert relation(older, newer) == "unsure"


REWORDINGS = [
    "Always run the tests before committing.",
    "Run the test suite before you commit.",
    "Before committing, run the tests.",
    "Tests must be run prior to every commit.",
    "Make sure you run all tests before committing.",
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
        ("Do not always squash.", "Do not squash."),
        ("Do not deploy.", "Do not deploy now."),
        ("Retry if it fails.", "Retry unless it fails."),
        ("端口是8080", "端口是8081"),
    ],
)
def test_close_wording_with_another_meaning_never_merges(older, newer):
    assert relation(older, newer) != "same"


def test_a_model_may_not_merge_across_a_negation_a_condition_or_a_number():
    assert may_merge("Run the linter.", "Lint the code.")
    for other in ("Never lint the code.", "Lint the code if it changed.", "Lint 2 times."):
        assert not may_merge("Run the linter.", other)


def test_a_long_note_is_only_compared_as_a_whole():
    long = "The timeout is 30s. " * (MAX_CHARACTERS // 10)
    assert relation(long, long + "\n") == "same"
    assert relation(long, "The timeout is 60s.") == "unrelated"


GRAMMAR = "is not now to from the = : , . and ( ) ` no with by instead of 5 min moved use api Solr"
PIECES = st.lists(st.sampled_from(GRAMMAR.split()) | st.text(max_size=3), max_size=6)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(PIECES, PIECES, PIECES)
def test_any_text_gets_a_verdict_and_is_the_same_as_itself(start, one, other):
    older, newer = " ".join(start + one), " ".join(start + other)
    assert relation(older, newer) in ("same", "replaces", "unsure", "unrelated")
    assert relation(older, older) == "same"
    assert claim_keys(older)
