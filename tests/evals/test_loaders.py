from dataclasses import replace

import pytest

from evals.benchmarks import BENCHMARKS
from evals.files import read_rows
from evals.model import EvalError
from tests.evals.datasets import FACTS, ISSUES, conflicts, session_id


def gold_texts(history, question):
    return {t.text for t in history.turns if question.gold & {t.ref, t.session}}


@pytest.mark.parametrize("name", [name for name in BENCHMARKS if BENCHMARKS[name].unit != "step"])
def test_official_and_compressed_files_give_the_same_histories(name, data, compressed_data):
    def contents(folder):
        histories = BENCHMARKS[name].load(folder)
        return [
            (replace(h, transcripts=()), [path.read_bytes() for path in h.transcripts])
            for h in histories
        ]

    assert contents(data) == contents(compressed_data) != []


def test_data_may_be_the_parent_the_folder_or_the_file(data):
    load = BENCHMARKS["locomo"].load
    assert load(data) == load(data / "locomo") == load(data / "locomo" / "locomo10.json")


def test_locomo_keeps_answerable_questions_and_the_evidence_that_exists(data):
    history = BENCHMARKS["locomo"].load(data)[0]
    kiln, dog, _ = history.questions
    assert [q.type for q in history.questions] == ["multi-hop", "single-hop", "open-domain"]
    assert len(gold_texts(history, kiln)) == 2
    assert len(dog.gold) == 1
    assert gold_texts(history, dog) == {"Meet my new friend! [image: a photo of a greyhound]"}


def test_locomo_turns_have_their_speakers_and_times_in_order(data):
    history = BENCHMARKS["locomo"].load(data)[0]
    assert [(turn.author, f"{turn.at:%m-%d %H:%M:%S}") for turn in history.turns] == [
        ("Odile", "05-08 13:56:00"),
        ("Bram", "05-08 13:56:01"),
        ("Odile", "07-02 09:05:00"),
    ]
    assert history.questions[0].now > history.turns[-1].at


def test_each_history_is_also_asked_the_questions_of_another(data):
    pottery, sailing = BENCHMARKS["locomo"].load(data)
    assert (pottery.strangers, sailing.strangers) == (sailing.questions, pottery.questions)


def test_longmemeval_hides_which_sessions_are_evidence(data):
    history = BENCHMARKS["longmemeval"].load(data)[0]
    assert "answer" not in str([turn.as_step() for turn in history.turns])
    assert gold_texts(history, history.questions[0]) == {"I keep 3 beehives."}


def test_longmemeval_orders_sessions_by_time_and_keeps_a_repeated_one(data):
    turns = BENCHMARKS["longmemeval"].load(data)[0].turns
    assert [turn.at.day for turn in turns] == [20, 21, 22]
    assert len({turn.ref for turn in turns}) == 3


def test_longmemeval_skips_abstention_and_counts_only_user_turns_as_official_gold(data):
    by_user, by_assistant = (h.questions[0] for h in BENCHMARKS["longmemeval"].load(data))
    assert by_user.official_gold == by_user.gold
    assert by_assistant.gold and not by_assistant.official_gold


def test_swe_contextbench_links_queries_to_sessions_and_marks_own_pull_requests(data):
    (history,) = BENCHMARKS["swe-contextbench"].load(data)
    assert [(q.gold, q.slices) for q in history.questions] == [
        ({session_id("acme__shop-1")}, ("without own pull request",)),
        ({session_id("acme__shop-2")}, ()),
    ]
    assert [turn.text for turn in history.turns] == list(ISSUES.values())
    assert len(history.transcripts) == 3


def test_a_torn_transcript_line_is_passed_over(data):
    load = BENCHMARKS["swe-contextbench"].load
    before = load(data)
    transcript = before[0].transcripts[0]
    transcript.write_text('{"type": "us\n' + transcript.read_text())
    assert load(data) == before


def test_facts_lose_their_numbers_and_rise_in_time(data):
    (single,) = BENCHMARKS["factconsolidation"].load(data)
    (multi,) = BENCHMARKS["factconsolidation-multihop"].load(data)
    times = [turn.at for turn in single.turns]
    assert [turn.text for turn in single.turns] == FACTS
    assert times == sorted(set(times))
    assert (single.questions[0].gold, multi.questions[0].gold) == ({"Skerry"}, {"Brenmouth"})


def test_parquet_is_read_like_json(tmp_path):
    arrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    parquet.write_table(arrow.Table.from_pylist(conflicts()), tmp_path / "rows.parquet")
    assert read_rows(tmp_path / "rows.parquet") == conflicts()


@pytest.mark.parametrize("name", ["rows.json", "rows.json.xz", "rows.parquet"])
def test_a_damaged_file_is_named(name, tmp_path):
    (tmp_path / name).write_text("[{")
    with pytest.raises(EvalError, match=name):
        read_rows(tmp_path / name)
