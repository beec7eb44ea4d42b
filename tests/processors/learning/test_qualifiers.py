"""No extraction, shortening or merge drops a negation or a condition."""

import tempfile
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yesterlog.api import Memory
from yesterlog.processors.learning.cues.agent import agent_statements
from yesterlog.processors.learning.cues.user import user_statements
from yesterlog.processors.learning.sentences import shorten

one_of = st.sampled_from
OPENERS = one_of(["", "No, ", "no ", "Ok. ", "Actually, ", "Remember: ", "Please ", "wait - "])
# Each with the words that it cannot do without.
RULES = one_of(
    [
        ("no migrations should be edited after merge", "no migrations"),
        ("No commits must contain secrets", "No commits"),
        ("no API endpoints should ever return stack traces", "no API"),
        ("no-op migrations must never be merged", "no-op"),
        ("wrong passwords must never reach the logs", "wrong passwords"),
        ("not all tests must use the database", "not all"),
        ("no use of eval in this repo", "no use"),
        ("we no longer use yarn", "no longer"),
        ("we don't use mocks", "don't"),
        ("never commit the lockfile", "never"),
        ("do not use npm in this repo", "not"),
        ("always run the linter", "always"),
        ("we use pnpm", "pnpm"),
        ("when on CI, always use the cache", "when on CI"),
        ("if on CI,\nalways use the cache", "if on CI"),
    ]
)
CONDITIONS = one_of(
    ["unless I ask", "except in hotfixes", "only on release branches", "but not in scripts"]
)
JOINTS = one_of([" ", ", ", ". ", "\n", ".\n", " please ", ", please, ", " (", " for this: "])


@given(OPENERS, RULES, st.none() | CONDITIONS, JOINTS)
@settings(max_examples=300, deadline=None)
def test_extraction_keeps_them(opener, rule, condition, joint):
    said, needed = rule
    text = f"{opener}{said}{joint + condition if condition else ''}."
    for statement in user_statements(text, at_work=True):
        assert needed in statement.text
        assert not condition or condition in statement.text


@given(CONDITIONS, one_of([" ", ", ", ". ", "\n"]))
def test_an_agents_decision_keeps_them(condition, joint):
    text = f"I chose SQLite for the cache because it needs no server{joint}{condition}."
    (statement,) = agent_statements(text)
    assert condition in statement.text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("No migrations should be edited after merge.", None),
        ("We use mocks. Except in integration tests.", None),
        ("No, use pnpm, not npm.", "use pnpm, not npm."),
        ("no use pnpm, not npm.", "use pnpm, not npm."),
        ("We use pnpm, can you fix the script?", "We use pnpm"),
        ("We use pnpm. If it fails, tell me.", "We use pnpm."),
    ],
)
def test_a_rule_is_kept_whole_rather_than_lost(text, kept):
    assert [statement.text for statement in user_statements(text)] == [kept or text]


@given(
    st.lists(one_of(["run", "the", "integration", "tests", "on", "staging"]), max_size=80),
    st.lists(
        st.tuples(st.integers(0, 80), one_of(["not", "never", "unless", "except", "isn't"])),
        max_size=4,
    ),
    st.integers(60, 300),
)
def test_shortening_keeps_those_of_a_sentence_that_it_cuts(words, qualifiers, limit):
    for index, qualifier in qualifiers:
        words.insert(index, qualifier)
    short = shorten(" ".join(words), limit)
    assert len(short) <= limit
    assert all(qualifier in short for _, qualifier in qualifiers)


@given(
    one_of(["run the linter", "use mocks in tests", "deploy with `make ship`", "squash commits"]),
    one_of(["Always {}", "We {}", "You should {}"]),
    one_of(["Never {}", "Do not {}", "We don't {}", "We no longer {}", "If CI is red, {}"])
    | CONDITIONS.map("Always {{}} {}".format)
    | CONDITIONS.map("We {{}}, {}".format)
    | CONDITIONS.map("You should {{}} ({})".format),
    st.booleans(),
)
@settings(max_examples=20, deadline=None)
def test_a_merge_keeps_them(action, plain, qualified, swapped):
    texts = [f"{form.format(action)}." for form in (plain, qualified)]
    start = datetime(2026, 3, 1, tzinfo=UTC)
    with tempfile.TemporaryDirectory() as home, Memory.open(home) as memory:
        for day, text in enumerate(reversed(texts) if swapped else texts):
            memory.remember(text, project="shop", at=start + timedelta(days=day))
        memory.dream(project="shop")
        assert "merged" not in {one.status for one in memory.memories(project="shop", all=True)}
