import pytest

from tests.support import day, step


@pytest.fixture
def history(memory):
    """The ids of one session's steps in the project `shop`."""
    pytest_run = {"name": "Bash", "input": {"command": "pytest tests/cart"}, "exit_code": 1}
    steps = [
        step("Why is the cart total wrong for bulk orders?"),
        step("AssertionError: 5 != 15", role="tool", tool=pytest_run),
        step("The total ignored quantity; prices are now multiplied.", role="assistant"),
        step("The staging walrus is called Bert.", privacy_tags=["private"]),
    ]
    return memory.record([s | {"at": day(n / 100), "agent": "codex"} for n, s in enumerate(steps)])
