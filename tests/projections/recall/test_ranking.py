"""Keeps ranking from regressing, on a small history that the weights were not fitted on."""

import random
from datetime import timedelta
from statistics import fmean

import pytest

from tests.support import day, step

# What the user said, the reply, a later question, and which of the two answers it.
EXCHANGES = [
    (
        "Why is the importer so slow?",
        "Each row opens its own transaction.",
        "why was the importer slow",
        1,
    ),
    ("Which port does the mock server use?", "It listens on 4010.", "mock server port", 1),
    ("Who maintains the scheduler?", "That is Odile's team.", "who maintains the scheduler", 1),
    ("Keep the changelog in reverse order.", "Will do.", "how is the changelog ordered", 0),
    ("What broke the docs build?", "A dangling anchor in the FAQ.", "what broke the docs build", 1),
    ("The linter must ignore generated stubs.", "Excluded them.", "does the linter check stubs", 0),
    ("How big can an avatar be?", "Two megabytes at most.", "how big can avatars be", 1),
    (
        "We dropped the XML export because nobody used it.",
        "Noted.",
        "why did we drop XML export",
        0,
    ),
    ("Look at the worker.", "The worker leaks sockets when DNS times out.", "socket leak", 1),
    ("Where do crash dumps go?", "Into the cores folder.", "where are crash dumps stored", 1),
    ("Timestamps in the API are always UTC.", "Understood.", "API timestamp zone", 0),
    ("Check the fonts.", "Inter is licensed for the web only.", "font licensing", 1),
]
CHATTER = (
    "importer server scheduler changelog docs build linter avatar export worker crash API port "
    "slow tests branch review merge refactor module config function cleanup rename logging output"
)


def history(seed):
    chance = random.Random(seed)
    for number, (said, reply, _, _) in enumerate(EXCHANGES):
        noise = [
            (role, " ".join(chance.choices(CHATTER.split(), k=chance.randint(4, 12))), None)
            for role in ("user", "tool", "tool", "assistant") * 3
        ]
        at = 4 * chance.randrange(4)
        noise[at:at] = [("user", said, f"{number}/0"), ("assistant", reply, f"{number}/1")]
        for second, (role, text, ref) in enumerate(noise):
            when = day(number) + timedelta(seconds=second)
            yield step(text, role=role, ref=ref, session=f"s{number}", at=when)


@pytest.mark.parametrize("fixture", ["memory", "embedding_memory"])
def test_answers_and_their_sessions_come_first(request, fixture):
    memory = request.getfixturevalue(fixture)
    memory.record(history(seed=7))
    memory.catch_up()
    in_top_three, first_session = [], []
    for number, (_, _, question, which) in enumerate(EXCHANGES):
        asked = {"project": "shop", "now": day(30), "kinds": "step"}
        steps = memory.recall(question, k=3, **asked).hits
        sessions = memory.recall(question, k=1, by="session", **asked).hits
        in_top_three.append(f"{number}/{which}" in [hit.ref for hit in steps])
        first_session.append([hit.session for hit in sessions] == [f"s{number}"])
    # Several answers share no word with their question, and are found only by their place.
    assert fmean(in_top_three) >= 0.9
    assert fmean(first_session) >= 0.9


def test_a_named_author_is_preferred_to_a_mention(memory):
    memory.record(
        [
            step("My laptop runs Fedora", author="Ines", ref="hers", at=day(0)),
            step("Ines, my laptop runs Debian", author="Tomas", ref="his", at=day(1), session="s2"),
        ]
    )
    assert memory.recall("what does Ines's laptop run", project="shop").hits[0].ref == "hers"
