import pytest

from yesterlog.processors.learning.cues.agent import agent_statements
from yesterlog.processors.learning.cues.user import user_statements


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("decision", "we pin httpx because the proxy breaks on newer ones"),
        ("decision", "we moved from npm to pnpm"),
        ("decision", "bun replaces pnpm"),
        ("decision", "We decided to keep sessions in Redis, since the pods restart often."),
        ("decision", "Let's go with SQLite because the app runs on one machine."),
        ("convention", "we install packages with npm"),
        ("convention", "We use Zod for validation."),
        ("convention", "Always run the linter before you commit."),
        ("convention", "Never push to main."),
        ("convention", "Never edit files under gen/ by hand. They are overwritten by the build."),
        ("convention", "From now on, write commit messages in the imperative."),
        ("convention", "Use pathlib instead of os.path."),
        ("convention", "Don't mock the database in tests."),
        ("convention", "In this repo we squash before merging."),
        ("convention", "All timestamps must be in UTC."),
        ("convention", "we should not touch the default ssh config"),
        ("convention", "tests need TZ=UTC"),
        ("convention", "Don't use mocks here. Use the real database."),
        ("convention", "Migrations must be reversible."),
        ("decision", "We can't upgrade pydantic because langchain pins v1."),
        ("preference", "I prefer tabs to spaces."),
        ("fact", "The staging database is now on port 5433."),
    ],
)
def test_a_lasting_statement_is_kept_in_the_users_words(kind, said):
    assert list(user_statements(said)) == [(kind, said)]


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Remember that the VPN drops at noon.", ["the VPN drops at noon."]),
        ("please remember: Dana owns billing", ["Dana owns billing"]),
        ("Can you remember that releases go out on Tuesdays?", ["releases go out on Tuesdays"]),
        ("Remember to always bump the version.", ["always bump the version."]),
        ("No, use pnpm, not npm.", ["use pnpm, not npm."]),
        ("Hi! Fix the cart. By the way, we deploy with Helm.", ["we deploy with Helm."]),
        ("We moved to uv, so can you update the README?", ["We moved to uv"]),
        (
            "Some house rules:\n- never force-push\n- always add tests for a fix",
            ["never force-push", "always add tests for a fix"],
        ),
        ("It fails:\n```\nWe use a shim here.\n```\nNever commit .env", ["Never commit .env"]),
    ],
)
def test_each_claim_of_a_turn_stands_alone(said, kept):
    assert [statement.text for statement in user_statements(said)] == kept


@pytest.mark.parametrize(
    "said",
    [
        "Good morning!",
        "Add a test for the parser, then commit.",
        "Don't commit yet.",
        "Review the parser. Report findings only. Do not edit the tests.",
        "Use a mock for now instead of the database.",
        "Never do that again.",
        "Never mind the tests.",
        "Do we use pnpm?",
        "Let's go with v2.1.0.",
        "lets switch to the release branch and run the tests",
        "We release the new API recently.",
        "I want to add tests so we notice such things going forward",
        "We keep getting a timeout in the tests.",
        "We use this function to parse the config, can you refactor it?",
        "The build is now failing on CI. All tests must pass.",
        "We use the park for picnics.",
        "Remember when we fixed the cache?",
        "Remember to push when you are done.",
        "I always go running before work, and I prefer tea.",
        "We decided to adopt a puppy because the kids asked.",
        "We used to go camping. Never give up!",
        "Remember, you are stronger than you think.",
        "Fix this issue: Saving fails. We use Postgres 12. Never call save() twice.",
        "Can you take a look\n\n## Bug\nWe use Django 4.\nRemember that it worked before.",
        "What about\n> We always deploy with Helm.",
        "<system-reminder>\nAlways run the linter.\n</system-reminder>",
        "Crash on save\n\n" + "It happens every time. " * 80 + "\n\nWe use Postgres 12.",
    ],
)
def test_the_rest_is_not_kept(said):
    assert list(user_statements(said)) == []


def test_an_agents_decision_counts_only_with_its_reason():
    decision = "I chose SQLite over Postgres because the app runs on one machine."
    said = f"Done. I chose a small schema.\n\n- **{decision}**\n\nLet me run the tests."
    assert list(agent_statements(said)) == [("decision", decision)]
    assert list(agent_statements("We use pnpm. Always run the linter.")) == []


def test_a_root_cause_is_a_one_off():
    assert list(agent_statements("Root cause: `total()` did not round, because it is old.")) == []
