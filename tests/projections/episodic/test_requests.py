import pytest

from yesterlog.projections.episodic.requests import carries_on, request_of, says_what_for


@pytest.mark.parametrize(
    "text",
    [
        *("yes", "Continue.", "ok, commit it", "/commit --auto", "2", "Thanks!", "測試 OK"),
        "yes, create a branch and fix this",
        "lets commit all the changes to a branch",
        "Looks good. Open a PR against the release branch",
        "No, keep the old column",
        "that’s not what I asked for",
        "The total is still wrong for refunds",
        "fix them all now. The changes are not committed yet",
        "Use the existing helper instead of a new one",
        "Implement that plan",
        "Please revert that",
    ],
)
def test_assent_feedback_and_delivery_carry_on(text):
    assert carries_on(text, "The cart adds cents.")


@pytest.mark.parametrize(
    "text",
    [
        "Add logging",
        "Thanks. Now add a logout button",
        "ok, let's write the export",
        "Make it possible to export orders",
        "It would be nice to have a dark mode",
        "Stop the server from logging tokens",
        "Merge the two config loaders into one",
        "Commit messages need a linter",
        "Why does the checkout time out?",
        "yes. Next task: rename the package",
        "幫我把視窗最小寬高改為 300 x 300",
    ],
)
def test_a_new_request_does_not(text):
    assert not carries_on(text, "The cart adds cents.")


def test_a_short_answer_carries_on_only_after_a_question():
    assert carries_on("The one in the billing service", "Which database should I use?")
    assert not carries_on("The one in the billing service", "Done.")
    assert not carries_on("Add a logout button", "Shall I commit?")


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("Implement the following plan:\n\n# Plan: Cache prices\n\n## Context", "Cache prices"),
        ("PLEASE IMPLEMENT THIS PLAN:\n# Cache prices\n", "Cache prices"),
        ("Cache prices\n\nImplement the plan as specified, it is attached.", "Cache prices"),
        ("/debug the cart loses a cent", "the cart loses a cent"),
        ("/api/orders returns\n500", "/api/orders returns 500"),
    ],
)
def test_the_request_is_what_is_asked_for(text, asked):
    assert request_of(text) == asked
    assert says_what_for(text)


@pytest.mark.parametrize("text", ["/clear", "/commit --auto", "hello", "go ahead", "fix it"])
def test_some_prompts_do_not_say_what_the_work_is(text):
    assert not says_what_for(text)
