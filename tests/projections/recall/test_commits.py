import pytest

from tests.support import step

COMMIT = "4f2a9c1e07b35d68a1c2e3f405162738495a6b7c"


def found(memory, query):
    return [hit.ref for hit in memory.recall(query, project="shop").hits]


@pytest.mark.parametrize("commit", [COMMIT, f"12345678{COMMIT[8:]}", f"abcdeedf{COMMIT[8:]}"])
@pytest.mark.parametrize("held", [7, 9, 40])
def test_a_commit_is_found_by_any_prefix_in_any_form(memory, commit, held):
    memory.record([step(f"[main {commit[:held]}] Add cents", ref="it"), step("Other", ref="no")])
    for digits in (7, 8, 9, 12, 40):
        assert found(memory, commit[:digits]) == ["it"]
        assert found(memory, f"what was commit {commit[:digits].upper()} for?")[0] == "it"


def test_a_hash_that_shares_seven_digits_does_not_displace_it(memory):
    memory.record([step(f"Made {COMMIT}", ref="it"), step(f"Made {COMMIT[:7]}ffff", ref="no")])
    assert found(memory, COMMIT[:8])[0] == "it"
