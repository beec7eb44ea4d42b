import pytest

from tests.processors.learning.sessions import edit, reply, run, write
from tests.support import files_containing, step

TRYING = [
    step("Make the product list load faster."),
    reply("I will cache the product query in Redis."),
    edit("products.py"),
]


def failed(memory, *steps):
    memory.record([*steps, reply("Next I am looking at the indexes.")])
    return memory.summarize("s1").failed


@pytest.mark.parametrize(
    "said",
    [
        "The Redis cache served stale prices, so I reverted it.",
        "Prices went stale. I've backed that out.",
        "That made it slower, so I took it out again.",
        "Rolling the change back.",
        "I’m scrapping this approach.",
        "The cache did not help, so I removed it.",
        "No gain. Going back to the plain query.",
        "That was a dead end and has to go; undoing it now.",
    ],
)
def test_an_approach_is_named_however_the_agent_gives_it_up(memory, said):
    (item,) = failed(memory, *TRYING, reply(said))
    assert "Redis" in item
    assert said[-8:].replace("’", "'") in item
    assert "Redis" in memory.context_after_compaction(project="shop", session="s1").text


@pytest.mark.parametrize(
    "undoing",
    [
        run("git checkout -- products.py"),
        run("cd /home/dev/shop && git restore ."),
        run("git -C shop reset --hard"),
        edit("products.py", "x = 2", "x = 1"),
    ],
)
def test_an_approach_that_was_taken_back_without_a_word_is_seen(memory, undoing):
    (item,) = failed(memory, *TRYING, reply("Hm."), undoing)
    assert item.startswith("Tried and taken back in products.py: I will cache the product query")


@pytest.mark.parametrize(
    "kept",
    [
        [reply("The cache works, and I kept it.")],
        [reply("I rolled back the transaction when the write fails.")],
        [reply("The handler now rolls back on error, and I added an undo button.")],
        [reply("I did not revert it. If it gets slower, I will revert it.")],
        [reply("I removed the stale product fields.")],
        [reply("An import was unused, so I removed it.")],
        [run("git checkout -- other.py"), run("git restore --staged products.py")],
        [run("git checkout -b cache"), run("echo 'git checkout -- products.py'")],
        [run("git commit -am cache"), run("git reset --hard")],
        [write("probe.py"), run("rm probe.py")],
    ],
)
def test_work_that_was_kept_is_not_listed(memory, kept):
    assert failed(memory, *TRYING, *kept) == ()


def test_a_revert_that_was_the_task_is_not_listed(memory):
    asked = [step("Revert commit 4f2a9c1"), run("git revert 4f2a9c1"), reply("I reverted it.")]
    assert failed(memory, *asked) == ()


def test_forgetting_the_reply_that_named_an_approach_reaches_the_summary(memory):
    ids = memory.record([*TRYING, run("git restore products.py")])
    assert "Redis" in memory.summarize("s1").text
    memory.forget(ids[1])
    assert files_containing(memory.home, "Redis") == []
