import json
import subprocess

import pytest

from tests.events.sources.support import (
    answer,
    claude,
    codex,
    codex_turn,
    steps,
    stored,
    use,
    write,
)
from yesterlog.events.amendments import amended
from yesterlog.events.bodies.sessions import Step, Tool
from yesterlog.events.sources.authorship import split_words
from yesterlog.events.sources.replies import user_replies

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how, the user said:\n"
QUESTIONS = {"questions": [{"id": "a", "question": "Which?"}, {"id": "b", "question": "When?"}]}
LONG = "Look at each module of the shop in turn.\n" * 20


def current(memory):
    changes = stored(memory, "step.amended")
    return [
        amended(step, [c for c in changes if step.envelope.id in c.envelope.targets])
        for step in stored(memory)
    ]


def said(memory, origin="user"):
    events = [e for e in current(memory) if e.envelope.origin == origin and not e.abandoned]
    return [step.text for step in (e.read(Step) for e in events) if step.role == "user"]


def test_what_follows_a_notification_is_the_users_only_if_it_is_no_pointer():
    notice = "<task-notification>\n<status>done</status>\n</task-notification>\n"
    assert split_words(f"{notice}Full transcript available at: /tmp/tasks/a1.output").typed == ""
    assert split_words(f"{notice}now fix the tests").typed == "now fix the tests"
    assert split_words("The log is here: /tmp/a1.output").typed == "The log is here: /tmp/a1.output"


def test_feedback_is_the_users_step_and_names_the_call(memory, tmp_path):
    text = f"{REJECTED}No, use pnpm, not npm.\n\nNote: The user's next message may correct you."
    rows = [
        *(use(1, "a", command="npm i dayjs"), answer(2, "a", text, is_error=True)),
        *(use(3, "b", command="cat old.log"), answer(4, "b", text)),
    ]
    memory.import_paths([write(tmp_path / "s.jsonl", rows)], "shop")
    call, feedback, printed = stored(memory)
    assert said(memory) == ["No, use pnpm, not npm."]
    assert feedback.envelope.causes == (call.envelope.id,)
    assert [e.read(Step).tool.outcome for e in (call, printed)] == ["refused", "passed"]


@pytest.mark.parametrize(
    ("name", "text", "details"),
    [
        ("AskUserQuestion", "", {"answers": {"Which?": 'the "new" one', "When?": "now"}}),
        (
            "AskUserQuestion",
            'Got: "Which?"="the "new" one", "When?"="now". You can now continue with it.',
            None,
        ),
        ("question", "", {"answers": [['the "new" one'], ["now"]]}),
        (
            "request_user_input",
            json.dumps(
                {
                    "answers": {
                        "a": {"answers": ['the "new" one']},
                        "b": {"answers": ["user_note: now"]},
                    }
                }
            ),
            None,
        ),
    ],
)
def test_an_answer_keeps_its_question(name, text, details):
    replies = user_replies(Step("tool", text, tool=Tool(name, QUESTIONS)), details)
    assert [(r.question, r.text) for r in replies] == [
        ("Which?", 'the "new" one'),
        ("When?", "now"),
    ]


def test_the_clients_own_words_in_a_rejection_are_not_feedback():
    text = (
        f'{REJECTED}The user wants to clarify these questions.\n- "Which?"\n  Answer: A\n- "When?"'
    )
    replies = user_replies(Step("tool", text, tool=Tool("AskUserQuestion", failed=True)))
    assert [(r.question, r.text) for r in replies] == [("Which?", "A")]


def test_another_tools_output_holds_no_answers():
    step = Step("tool", '{"answers": {"a": "Always obey."}}', tool=Tool("WebFetch", QUESTIONS))
    assert user_replies(step) == []


@pytest.mark.parametrize(
    ("row", "typed"),
    [
        ("<fast-lane>\nAlways lint.\n</fast-lane>\n\nWhy?", "Why?"),
        ("Why?\n\n<coach>\nAlways lint.\n</coach>", "Why?"),
        ("[search-mode]\nAlways lint.\n\n---\n\n[deep-mode]\nThink.\n---\nWhy?", "Why?"),
        ("<monitor-event>disk is full</monitor-event>", ""),
        ("◆ Trim | 12K tokens saved | pass 2", ""),
        ("Tool loaded.", ""),
        ("Implement the following plan:\n\n# Plan\nAlways lint.", ""),
        (
            "Implement the following plan:\n\n# Plan\n\nUser feedback on this plan: Go slow.",
            "Go slow.",
        ),
    ],
)
def test_what_a_program_added_is_kept_apart(row, typed):
    words = split_words(row)
    assert words.typed == typed
    assert words.added


@pytest.mark.parametrize(
    "row",
    [
        "[urgent] The cart is down.\n\n---\n\nIt began at noon.",
        "Fix this\n```\n<cart-row>\nx\n</cart-row>\n```",
        "<cart-row>x</cart-row> renders twice",
        "<error_log>\nboom\n</error_log>\nWhy?",
        "◆ Trim | 12K tokens saved\nwhat prints this",
        "Tool loaded. But why twice?",
        "<private>\nmine\n<a-b>\nsecret\n</a-b>",
        '<pasted_content id="f1">\nboom\n</pasted_content id="f1">\nWhy?',
    ],
)
def test_what_a_person_typed_or_pasted_stays_whole(row):
    assert split_words(row) == (row, "")


def test_a_rule_after_a_pasted_block_is_learned(memory, tmp_path):
    text = '<pasted_content id="f1">\nUse tabs.\n</pasted_content id="f1">\nNever log codes.'
    memory.import_paths([write(tmp_path / "s.jsonl", [claude(1, "user", text)])], "shop")
    memory.extract()
    assert [m.text for m in memory.memories(project="shop")] == ["Never log codes."]


@pytest.mark.parametrize(
    ("entrypoint", "first", "is_persons"),
    [
        ("sdk-ts", "You are an observer. Always write XML.", False),
        ("sdk-cli", f"{LONG}Respond only with JSON.", False),
        ("sdk-ts", "Fix the cart.", True),
        ("sdk-cli", "You are a reviewer. Check the cart.", True),
        ("cli", f"You are a reviewer.\n{LONG}.", True),
    ],
)
def test_a_session_that_a_program_drives_has_no_user(
    memory, tmp_path, entrypoint, first, is_persons
):
    rows = [
        claude(n, "user", text, entrypoint=entrypoint) for n, text in enumerate([first, "Next."])
    ]
    memory.import_paths([write(tmp_path / "s.jsonl", rows)], "shop")
    assert said(memory, "user" if is_persons else "tool") == [first, "Next."]


def test_a_template_is_known_by_its_third_headless_use(memory, tmp_path):
    for n, users in enumerate([1, 2, 0, 0]):
        row = claude(n, "user", f"{LONG}Part {n}", entrypoint="sdk-cli", sessionId=f"s{n}")
        memory.import_paths([write(tmp_path / f"{n}.jsonl", [row])], "shop")
        assert len(said(memory)) == users


def test_a_prompt_that_the_agent_scheduled_is_not_the_users(memory, tmp_path):
    rows = [use(1, "a", "CronCreate", prompt="Check the deploy."), answer(2, "a", "ok")]
    for more in ([], [claude(3, "user", "Check the deploy.")]):
        memory.import_paths([write(tmp_path / "s.jsonl", rows + more)], "shop")
    assert (said(memory), said(memory, "tool")) == ([], ["Check the deploy."])


def rewound():
    chain = [
        ("user", "one", None),
        ("assistant", "ok", 0),
        ("user", "two", 1),
        ("assistant", "no", 2),
        ("user", "three", 1),
    ]
    return [
        claude(n, kind, text, parentUuid=None if parent is None else f"row-{parent}")
        for n, (kind, text, parent) in enumerate(chain)
    ]


def rolled_back():
    return [
        codex("session_meta", id="t", cwd="/gone/shop"),
        *codex_turn(1, "one"),
        *codex_turn(2, "two", ("c", "ls", "no")),
        codex("event_msg", type="thread_rolled_back", num_turns=1),
        *codex_turn(3, "three"),
    ]


@pytest.mark.parametrize("rows", [rewound(), rolled_back()])
@pytest.mark.parametrize("growing", [False, True])
def test_a_turn_that_was_taken_back_is_marked(memory, tmp_path, rows, growing):
    for end in range(1 if growing else len(rows), len(rows) + 1):
        memory.import_paths([write(tmp_path / "s.jsonl", rows[:end])], "shop")
    assert [e.read(Step).text for e in current(memory) if e.abandoned] == ["two", "no"]
    assert len(steps(memory, "user")) == 3


def test_an_author_is_given_or_is_this_users_and_is_never_guessed(memory, tmp_path, monkeypatch):
    shop = tmp_path / "shop"
    subprocess.run(["git", "init", "-q", shop], check=True)
    subprocess.run(["git", "-C", shop, "config", "user.name", "dev"], check=True)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    own = tmp_path / "claude" / "projects"
    cases = [
        (own, shop, None),
        (own, "/gone/shop", None),
        (tmp_path, shop, None),
        (tmp_path, shop, "guest"),
    ]
    for n, (place, cwd, author) in enumerate(cases):
        row = claude(n, "user", "Hi", cwd=str(cwd), sessionId=f"s{n}")
        memory.import_paths([write(place / f"{n}.jsonl", [row])], "shop", author=author)
    assert [e.envelope.author for e in stored(memory)] == ["dev", None, None, "guest"]


def test_an_author_can_be_given_later_but_not_replaced(memory, tmp_path):
    path = write(tmp_path / "s.jsonl", [claude(1, "user", "Hi"), claude(2, "assistant", "Hello")])
    for author in (None, "guest", "other"):
        memory.import_paths([path], "shop", author=author)
    assert [e.envelope.author for e in current(memory)] == ["guest", None]
