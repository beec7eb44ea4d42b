import pytest

from tests.support import step

HTTPX = "We pin httpx to 0.27 because the proxy breaks on newer versions."
CENTS = "Prices are stored in cents, never as floats."
COMMITS = "Commit messages start with the ticket number."
RETRY = "支付重试由retry_worker负责"
STAGING = "The staging database lives on host heron-7."
PLAIN = [
    ("Can we upgrade httpx?", [HTTPX]),
    ("Bump httpx past 0.27 in the requirements, then run the suite.", [HTTPX]),
    ("Add a discount column to the orders table and show the new prices in cents.", [CENTS]),
    ("can you commit?", [COMMITS]),
    ("支付重试在哪里处理？", [RETRY]),
    ("Which host has the staging database?", []),  # only an old message says so
    ("yes", []),
    ("can you fix linting", []),
    ("can you review the changes on this branch", []),
    ("Write a haiku about autumn.", []),
    ("Explain how the sidebar, its tabs, tooltips and icons are stored and themed.", []),
    ("Restart the staging server.", []),
]


def fill(memory):
    for text in (HTTPX, CENTS, COMMITS, RETRY):
        memory.remember(text, project="shop")
    memory.record(
        [
            step("can you fix linting, and review the changes on this branch too"),
            step("I'm running the linter to review the changes on the branch.", role="assistant"),
            step(STAGING, role="assistant"),
        ]
    )


def told(memory, prompt):
    context = memory.context_for_prompt(prompt, project="shop", session="new")
    return [item.text for item in context.items]


@pytest.mark.parametrize("fixture", ["memory", "embedding_memory"])
def test_a_prompt_brings_only_what_is_about_its_subject(request, fixture):
    memory = request.getfixturevalue(fixture)
    fill(memory)
    memory.catch_up()
    assert [(prompt, told(memory, prompt)) for prompt, _ in PLAIN] == PLAIN


def test_with_vectors_a_memory_in_other_words_is_found(embedding_memory):
    rule = "Never deploy to production on Fridays."
    embedding_memory.remember(rule, project="shop")
    embedding_memory.catch_up()
    assert told(embedding_memory, "It's Friday evening, ship this release to prod.") == [rule]
