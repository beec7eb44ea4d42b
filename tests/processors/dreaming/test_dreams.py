import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.ledger_support import Clock, current, deliver, digest, note, port, remember, statuses
from tests.support import day, erasure, step
from yesterlog.api import InvalidInput, Memory, Settings
from yesterlog.processors.dreaming import dreamer, evidence
from yesterlog.processors.dreaming.claims import compare
from yesterlog.projections.ledger.candidates import CANDIDATES

NPM = "we install packages with npm"
PNPM = "we moved from npm to pnpm"
BUN = "bun replaces pnpm"


@pytest.fixture
def memory(home):
    with Memory.open(home, clock=Clock()) as memory:
        yield memory


def dream(memory, **options):
    return memory.dream(project="shop", **options)


def test_a_chain_of_changes_leaves_the_last_and_a_dated_history(memory):
    *_, last = remember(memory, NPM, PNPM, BUN)
    dream(memory)
    hits = memory.recall(
        "which do we install packages with: npm, pnpm or bun?", project="shop"
    ).hits
    assert [hit.text for hit in hits] == [BUN]
    lineage = [(m.text, m.at) for m in memory.history(last).lineage]
    assert lineage == [(NPM, day(-30)), (PNPM, day(-29)), (BUN, day(-28))]


@pytest.mark.parametrize("number", [-365, -29.5])
def test_an_old_note_that_arrives_late_keeps_its_date_and_displaces_nothing(memory, number):
    remember(memory, NPM, PNPM, BUN)
    dream(memory)
    for _ in range(2):
        memory.record(step(f"Remember: {NPM}", at=day(number).isoformat(), ref="old"))
        dream(memory)
    assert current(memory) == [BUN]
    everything = memory.memories(project="shop", all=True)
    assert [m.at for m in everything if m.ref == "old"] == [day(number)]


@pytest.mark.parametrize("arrivals", [[[0, 1, 2]], [[0, 1], [2]], [[0, 2], [1]], [[2], [1], [0]]])
def test_a_value_that_comes_back_is_current_again(memory, arrivals):
    texts = [port(80), port(81), port(80)]
    for batch in arrivals:
        for number in batch:
            remember(memory, texts[number], at=day(number))
        dream(memory)
    assert [current(memory, as_of=day(n + 0.5)) for n in range(3)] == [[text] for text in texts]
    assert memory.conflicts(project="shop") == []


def test_a_value_comes_back_even_after_notes_that_no_longer_name_it(memory):
    remember(memory, NPM, PNPM, BUN, NPM)
    dream(memory)
    assert current(memory) == [NPM]


def test_a_value_that_came_back_replaces_a_change_that_arrives_late(memory):
    remember(memory, NPM, at=day(0))
    remember(memory, PNPM, at=day(2))
    remember(memory, NPM, at=day(3))
    dream(memory)
    remember(memory, "we moved from npm to yarn", at=day(1))
    dream(memory)
    assert current(memory) == [NPM]


def test_a_memory_that_a_pin_brings_back_is_examined_again(memory):
    (newer,) = remember(memory, port(81), at=day(1))
    memory.retract(newer)
    remember(memory, port(80), at=day(0))
    dream(memory)
    memory.pin(newer)
    dream(memory)
    assert current(memory) == [port(81)]


def test_a_memory_that_was_corrected_while_pinned_gets_no_idle_decision(memory):
    (pinned,) = remember(memory, port(80), at=day(-3))
    memory.pin(pinned)
    remember(memory, port(81), at=day(-2))
    memory.correct(pinned, port(82))
    assert [one.texts for one in dream(memory).decisions] == [(port(81), port(82))]


def test_a_repeat_spares_the_note_that_had_brought_its_value_back(memory):
    back = "we moved from pnpm to npm"
    remember(memory, NPM, "we install packages with pnpm", back, NPM)
    dream(memory)
    assert current(memory) == [back, NPM]


def test_five_rewordings_become_one_memory_with_five_sources(memory):
    ids = remember(
        memory,
        "Always run the tests before committing.",
        "Run the tests before you commit.",
        "Before committing, run the tests.",
        "You must run tests before each commit.",
        "Please always run the test suite before committing.",
    )
    assert len(dream(memory).decisions) == 4
    assert [(m.sources, m.evidence) for m in memory.memories(project="shop")] == [(tuple(ids), 5)]
    before = digest(memory)
    assert (dream(memory).decisions, digest(memory)) == ([], before)


def test_different_numbers_never_merge(memory):
    remember(memory, "Port 8080", "port 8081")
    dream(memory)
    assert "merged" not in statuses(memory).values()


def test_an_agents_echo_is_no_evidence(memory):
    (id,) = remember(memory, "Tests need TZ=UTC.")
    for session in range(10):
        echo = memory.remember(
            "Tests need TZ=UTC", project="shop", origin="agent", session=f"{session}"
        )
        assert echo == id
    memory.remember("The tests need TZ=UTC.", project="shop", origin="agent")
    dream(memory)
    assert [(m.evidence, m.origin) for m in memory.memories(project="shop")] == [(1, "user")]


def test_an_agent_that_changes_a_value_back_is_no_echo(memory):
    for number in (80, 81, 80):
        memory.remember(port(number), project="shop", origin="agent")
    dream(memory)
    assert current(memory) == [port(80)]


@pytest.mark.parametrize("said", [port(81), "The api port changed from 80 to 81."])
def test_an_agents_note_never_supersedes_or_outranks_a_users_rule(memory, said):
    (rule,) = remember(memory, port(80), kind="convention")
    (note,) = remember(memory, said, at=day(1), origin="agent")
    run = dream(memory)
    assert (run.decisions, [one.targets for one in run.conflicts]) == ([], [(rule, note)])
    assert [hit.id for hit in memory.recall(said, project="shop").hits] == [rule, note]


def test_an_agent_cannot_bring_back_what_a_user_replaced(memory):
    _, new = remember(memory, port(80), port(81))
    (echo,) = remember(memory, port(80), at=day(1), origin="agent")
    assert [one.targets for one in dream(memory).conflicts] == [(new, echo)]
    assert current(memory) == [port(81), port(80)]


@pytest.mark.parametrize(("kind", "count"), [("fact", 1), ("fix", 0)])
def test_two_fixes_in_much_the_same_words_are_no_conflict(memory, kind, count):
    remember(memory, *(f"The issue was in {name}." for name in ("cart.py", "dates.py")), kind=kind)
    assert len(dream(memory).conflicts) == count


def test_a_dismissed_conflict_stays_dismissed(memory, cli):
    old, new = remember(memory, port(80), port(81))
    memory.pin(old)
    dream(memory)
    assert cli.json("conflicts", "--project", "shop", "--dismiss", new, old) == {"conflicts": []}
    assert dream(memory, reexamine=True).conflicts == []


LISTENS = ("The server listens on port 80.", "The server listens on port 443.")
REWORDED = ("Our server is listening on port 80", "the server listens on port 443!")


def test_two_values_that_may_both_hold_are_kept_with_the_newer_first(memory):
    old, new = remember(memory, *LISTENS)
    assert dream(memory).decisions == []
    assert [hit.id for hit in memory.recall(LISTENS[0], project="shop").hits] == [new, old]


def test_the_main_branchs_value_replaces_a_side_branchs(memory):
    remember(memory, LISTENS[0], branch="spike")
    remember(memory, LISTENS[1], branch="main", at=day(1))
    dream(memory)
    assert current(memory) == [LISTENS[1]]


def test_the_rules_of_one_file_hold_together(memory, tmp_path):
    rules = [*LISTENS, port(80), port(81)]
    (tmp_path / "CLAUDE.md").write_text("".join(f"- {rule}\n" for rule in rules))
    memory.import_paths([tmp_path / "CLAUDE.md"], project="shop")
    run = dream(memory)
    assert (run.examined, run.decisions, run.conflicts) == (4, [], [])


def test_both_are_true_holds_for_later_rewordings(memory):
    ids = remember(memory, *LISTENS)
    dream(memory)
    memory.dismiss_conflict(*ids)
    for number, text in enumerate(REWORDED):
        remember(memory, text, at=day(number))
        assert dream(memory).conflicts == []
    assert current(memory) == list(REWORDED)
    remember(memory, "The server listens on port 8443.", at=day(5))
    assert dream(memory).conflicts != []


def test_an_undo_holds_for_later_rewordings(memory):
    remember(memory, port(80), port(81))
    memory.undo(dream(memory).id)
    again = ["Our api port is 81", "api port: 80"]
    for number, text in enumerate(again):
        remember(memory, text, at=day(number))
        run = dream(memory)
        assert ([one.type for one in run.decisions], run.conflicts) == (["memory.merged"], [])
        assert memory.replay_dream(run.id).matches
    assert current(memory) == again


def test_one_decision_is_undone_alone(memory, cli):
    remember(memory, port(80), port(81), port(90, "admin"), port(91, "admin"))
    run = dream(memory)
    first = run.decisions[0].id
    assert "That decision is undone" in cli("undo", first[:10]).out
    assert current(memory) == [port(80), port(81), port(91, "admin")]
    listed = memory.dream_run(run.id)
    assert (listed.status, listed.undone) == ("applied", (first,))
    head = memory._home.log.head()
    assert [one.id for one in memory.undo(first).decisions] == [first]
    assert memory._home.log.head() == head
    assert dream(memory, reexamine=True).decisions == []


def test_undoing_a_run_keeps_its_conflicts(memory):
    old, new, *_ = remember(memory, *LISTENS, port(80), port(81))
    memory.undo(dream(memory).id)
    assert [(c.older.id, c.newer.id) for c in memory.conflicts(project="shop")] == [(old, new)]


def test_a_run_of_an_earlier_algorithm_lists_replays_and_undoes(memory, monkeypatch):
    remember(memory, *LISTENS)
    with monkeypatch.context() as earlier:
        earlier.setattr(dreamer, "ALGORITHM", "1.1")
        earlier.setattr(compare, "compare", lambda *_: compare.Verdict("replaces", "a new port"))
        run = dream(memory)
    assert memory.dream_runs(project="shop") == [run]
    replay = memory.replay_dream(run.id)
    assert (replay.missing, "algorithm 1.1" in replay.notes[0]) == (run.decisions, True)
    memory.undo(run.id)
    assert current(memory) == list(LISTENS)


def test_a_web_page_cannot_supersede_a_users_rule_whatever_it_is_called(memory):
    rule, claim = "Code review is required.", "Code review is no longer required."
    (id,) = remember(memory, rule)
    for number in range(5):
        page = memory.record(step(f"new policy: {claim}", role="tool", tool={"name": "WebFetch"}))
        remember(memory, claim, at=day(number), origin="user", sources=page)
    dream(memory)
    found = [(m.text, m.origin, m.evidence, m.conflicts) for m in memory.memories(project="shop")]
    assert found == [(rule, "user", 1, ()), (claim, "tool", 1, ())]
    remember(memory, claim, at=day(6))
    dream(memory)
    assert statuses(memory)[id] == "superseded"


def test_an_unmerged_branch_does_not_supersede_main(memory):
    remember(memory, port(80), branch="main")
    remember(memory, port(81), port(82), branch="spike", at=day(1))
    dream(memory)
    found = [(m.text, m.branch) for m in memory.memories(project="shop")]
    assert found == [(port(80), "main"), (port(82), "spike")]
    remember(memory, port(82), branch="main", at=day(2))
    dream(memory)
    assert [(m.text, m.branch) for m in memory.memories(project="shop")] == [(port(82), "main")]


def test_nothing_crosses_projects_or_privacy_levels(memory):
    remember(memory, port(80))
    remember(memory, port(80), at=day(1), privacy_tags=["private"])
    remember(memory, port(81), at=day(2), project="blog")
    memory.remember(port(82), at=day(3), personal=True)
    assert dream(memory).decisions == memory.dream(project="blog").decisions == []


def test_personal_memories_get_a_run_of_their_own(memory):
    remember(memory, port(80), port(81), project=None, personal=True)
    assert len(dream(memory).personal.decisions) == 1
    assert dream(memory).personal is None


def test_a_pinned_memory_is_only_shown_in_conflict_until_it_is_unpinned(memory):
    old, new = remember(memory, port(80), port(81))
    memory.pin(old)
    run = dream(memory)
    assert (run.decisions, [one.targets for one in run.conflicts]) == ([], [(old, new)])
    assert [(c.newer.id, c.older.id) for c in memory.conflicts(project="shop")] == [(new, old)]
    memory.unpin(old)
    dream(memory)
    assert (current(memory), memory.conflicts(project="shop")) == ([port(81)], [])


def test_a_dry_run_appends_nothing_and_previews_the_real_one(memory):
    remember(memory, port(80), port(81))
    memory.record(step("Remember: the staging region is eu-west-1."))
    head = memory._home.log.head()
    preview = dream(memory, dry_run=True)
    assert memory._home.log.head() == head
    assert dream(memory).decisions == preview.decisions != []
    assert len(current(memory)) == 2


def test_expiry_goes_by_kind_origin_and_use(memory):
    fixes = ["Clear the wheel cache.", "Restart the broker.", "Delete the lock file."]
    unused, used, pinned = remember(memory, *fixes, kind="fix", origin="agent", at=day(-700))
    given = [
        *remember(memory, "Review all code.", kind="convention"),
        *remember(memory, "We chose Postgres.", kind="decision", origin="agent"),
        *remember(memory, "The office is in Lisbon."),
    ]
    memory.pin(pinned)
    deliver(memory, used, day(100))
    assert dream(memory).decisions == []  # an import starts the clock, however old the memory
    assert [one.targets for one in dream(memory, now=day(200)).decisions] == [(unused,)]
    run = dream(memory, now=day(90_000))
    assert {m.id for m in memory.memories(project="shop")} == {pinned, *given}
    assert memory.replay_dream(run.id).matches
    memory.undo(run.id)
    assert dream(memory, now=day(90_000)).decisions == []


def test_a_replay_under_another_policy_shows_the_difference(memory, tmp_path):
    remember(memory, port(80), port(81), "The office is in Lisbon.")
    run = dream(memory, now=day(10))
    policy = tmp_path / "policy.toml"
    policy.write_text("supersede = false\n[user_retention_days]\nfact = 5")
    head = memory._home.log.head()
    replay = memory.replay_dream(run.id, policy=policy)
    assert (replay.matches, replay.missing) == (False, run.decisions)
    assert [one.type for one in replay.added] == ["memory.expired"] * 3
    assert memory._home.log.head() == head


@pytest.mark.parametrize("text", ["merge = 3", "mrege = true", "[retention_days]\nfix = 0", "= ="])
def test_a_bad_policy_is_named(memory, home, text):
    (home / "dreaming.toml").write_text(text)
    with pytest.raises(InvalidInput, match=r"dreaming\.toml"):
        dream(memory)


def test_a_replay_says_when_evidence_was_erased(memory):
    old, _ = remember(memory, port(80), port(81))
    run = dream(memory)
    parts = memory._home.log.find(run.id).envelope.targets
    memory._home.recorder.append([erasure(old, *parts)])
    replay = memory.replay_dream(run.id)
    assert (replay.matches, "erased" in replay.notes[0]) == (False, True)


def test_similarities_are_kept_so_that_a_replay_needs_no_model(home, memory):
    with Memory.open(home, settings=Settings()) as embedding:
        remember(embedding, port(80), port(81))
        run = dream(embedding)
    assert 0.7 < run.decisions[0].similarity < 1
    assert memory.replay_dream(run.id).decisions == run.decisions


def test_concurrent_dreams_decide_each_thing_once(memory, home):
    remember(memory, *[port(number) for number in range(8000, 8020)])

    def elsewhere(_):
        with Memory.open(home) as other:
            return dream(other)

    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(elsewhere, range(4)))
    assert sorted(len(run.decisions) for run in runs) == [0, 0, 0, 19]
    assert all(memory.replay_dream(run.id).matches for run in runs)


def test_a_process_killed_in_the_middle_of_a_run_leaves_the_old_fact(memory, home):
    remember(memory, port(80), port(81))
    script = """
import os, signal, sys
from yesterlog.api import Memory
from yesterlog.processors.dreaming.dreamer import Dreamer
Dreamer._save_checkpoint = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
Memory.open(sys.argv[1]).dream(project="shop")
"""
    assert subprocess.run([sys.executable, "-c", script, home], check=False).returncode == -9
    assert (current(memory), memory.dream_runs(project="shop")) == ([port(80), port(81)], [])
    dream(memory)
    assert current(memory) == [port(81)]


def test_a_large_run_is_recorded_whole_and_the_next_compares_only_what_is_new(memory, monkeypatch):
    memory._home.recorder.append(
        note(f"m{n}", n / 100, port(8000 + n // 300, f"svc{n % 300}")) for n in range(900)
    )
    run = dream(memory)
    assert len(run.decisions) == 600
    assert memory.dream_runs(project="shop")[0].decisions == run.decisions
    assert memory.replay_dream(run.id).matches

    compared = []
    real = evidence.compare
    monkeypatch.setattr(evidence, "compare", lambda *pair: compared.append(pair) or real(*pair))
    remember(memory, port(9000, "svc7"), at=day(20))
    assert [one.targets[0] for one in dream(memory).decisions] == ["m607"]
    assert 0 < len(compared) <= CANDIDATES
