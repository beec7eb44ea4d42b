import pytest

from tests.processors.learning.sessions import edit
from tests.support import step


def call(name, output="ok", failed=False, **given):
    return step(output, role="tool", tool={"name": name, "input": given, "failed": failed})


def todo(content, status, **more):
    return {"content": content, "status": status, **more}


REFUSAL = "The user doesn't want to proceed with this tool use."


@pytest.mark.parametrize(
    "calls",
    [
        [
            call("TodoWrite", todos=[todo("Old", "pending")]),
            call("TodoWrite", todos=[todo("Code", "completed"), todo("Docs", "in_progress")]),
        ],
        [
            call(
                "TodoWrite",
                todos=[todo("Code", "pending", id="a"), todo("Docs", "pending", id="b")],
            ),
            call("TodoWrite", merge=True, todos=[{"id": "a", "status": "completed"}]),
        ],
        [
            call("TaskCreate", "Task #7 created successfully", subject="Code"),
            call("TaskCreate", "Task #8 created successfully", subject="Docs", description="All"),
            call("TaskCreate", "Task #9 created successfully", subject="Needless"),
            call("TaskUpdate", taskId="7", status="completed"),
            call("TaskUpdate", taskId="9", status="deleted"),
        ],
        [
            call("TaskCreate", "Task #1 created successfully", subject="Code"),
            call("TaskList", "#1 [completed] Code\n#2 [pending] Docs [blocked by #1]"),
        ],
        [call("update_plan", plan=[{"step": "Docs", "status": "pending"}])],
        [call("write_todos", todos=[{"description": "Docs", "status": "pending"}])],
        [call("update_todo", todos="- [x] Code\n- [ ] Docs")],
    ],
)
def test_task_lists_are_open_work(memory, calls):
    memory.record([step("Add prices in cents"), *calls])
    assert memory.summarize("s1").open == ("Docs",)


def test_a_plan_is_open_until_work_begins(memory):
    memory.record([step("Add prices in cents"), call("ExitPlanMode", plan="# Cents\n1. Code")])
    assert memory.summarize("s1").open == ("Planned, not begun: Cents",)
    memory.record(edit("cart.py"))
    assert memory.summarize("s1").open == ()


def test_what_was_refused_or_did_not_finish_is_neither_failed_nor_open(memory):
    memory.record(
        [
            step("Add prices in cents"),
            call("ExitPlanMode", REFUSAL, True, plan="# Cents"),
            call("Bash", REFUSAL, True, command="make test"),
            call("Bash", "Command timed out after 2m", True, command="make lint"),
        ]
    )
    summary = memory.summarize("s1")
    assert summary.open == summary.failed == ()
