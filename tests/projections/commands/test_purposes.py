import pytest

from yesterlog.projections.commands.purposes import lasting_form, purpose_of
from yesterlog.projections.commands.script import calls_of


@pytest.mark.parametrize(
    ("typed", "lasting"),
    [
        ("cargo clippy -- -W clippy::all 2>&1 | tail", "cargo clippy -- -W clippy::all"),
        ("cargo test --lib cart::tests::total", "cargo test --lib"),
        ("pytest -q tests/test_cart.py::test_total", "pytest"),
    ],
)
def test_a_command_keeps_its_options_and_loses_its_choice_of_tests(typed, lasting):
    (call,) = calls_of(typed)
    assert lasting_form(call, purpose_of(call)) == lasting
