import shutil
from datetime import timedelta

import pytest

from tests.support import git
from yesterlog.events.clock import utc_now
from yesterlog.projections.ledger.branches import BranchView

OLD, NEW = "The API port is 8080.", "The API port is 9090."


def current(memory, project=None):
    memory.dream(project=project)
    return [(record.text, record.side_branch) for record in memory.memories(project=project)]


def learn_on_a_branch(memory, shop):
    memory.remember(OLD)
    shop.git("switch", "-qc", "feat")
    shop.commit("a.py", "a = 1\n")
    shop.commit("a.py", "a = 1\nb = 2\n")
    id = memory.remember(NEW)
    shop.git("switch", "-q", "main")
    return id


@pytest.mark.parametrize("cloned", [True, False])
def test_the_default_branch_may_have_any_name(memory, shop, cloned):
    shop.git("branch", "-m", "production")
    folder = shop.path.parent / "clone" if cloned else shop.path
    if cloned:
        shop.git("clone", "-q", ".", folder)
    git(folder, "switch", "-qc", "feat")
    memory.remember(OLD, project=folder)
    git(folder, "switch", "-q", "production")
    memory.remember(NEW, project=folder)
    assert current(memory, folder) == [(NEW, None)]
    assert "on branch" not in memory.resume(project=folder).text


@pytest.mark.parametrize("deleted_unseen", [False, True])
@pytest.mark.parametrize("way", ["fast-forward", "merge", "rebase", "squash"])
def test_a_merge_decides_a_conflict_that_was_due_to_the_branch(memory, shop, way, deleted_unseen):
    learn_on_a_branch(memory, shop)
    if not deleted_unseen:
        assert current(memory) == [(OLD, None), (NEW, "feat")]
    if way != "fast-forward":
        shop.commit("other.py", "c = 3\n")
    if way == "rebase":
        shop.git("cherry-pick", "main..feat")
    elif way == "squash":
        shop.git("merge", "--squash", "feat")
        shop.commit()
    else:
        shop.git("merge", "-m", "Land it", "feat")
    shop.commit("a.py", "changed = 'since'\n")
    if deleted_unseen:
        shop.git("branch", "-D", "feat")
    assert current(memory) == [(NEW, None)]
    assert memory.conflicts() == []
    assert all(memory.replay_dream(run.id).matches for run in memory.dream_runs())


def test_a_branch_without_commits_is_not_merged(memory, shop):
    memory.remember(OLD)
    shop.git("switch", "-qc", "feat")
    memory.remember(NEW)
    shop.git("switch", "-q", "main")
    shop.commit("other.py", "c = 3\n")
    assert current(memory) == [(OLD, None), (NEW, "feat")]


def test_a_name_that_is_used_again_is_a_new_branch(memory, shop):
    learn_on_a_branch(memory, shop)
    shop.git("merge", "feat")
    assert current(memory) == [(NEW, None)]
    shop.git("switch", "-qC", "feat")
    shop.commit("b.py", "b = 1\n")
    memory.remember(OLD)
    assert current(memory) == [(NEW, None), (OLD, "feat")]


@pytest.mark.parametrize("lost", ["branch", "checkout"])
def test_a_branch_that_nobody_knows_hides_its_memories_only_for_a_while(memory, shop, lost):
    id = learn_on_a_branch(memory, shop)
    today = utc_now()
    next_year = today + timedelta(days=365)

    def counts(branch, now):
        memory.check_checkouts()
        with memory._home.projections.ledger() as view:
            return BranchView(view).counts_for(view.get(id), branch, now)

    assert counts("feat", today)
    assert not counts("main", next_year)
    if lost == "branch":
        shop.git("branch", "-D", "feat")
    else:
        shutil.rmtree(shop.path)
    assert not counts("main", today)
    assert counts("main", next_year)
