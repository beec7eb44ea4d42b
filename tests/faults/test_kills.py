import subprocess
import sys

import pytest

from tests.faults.victims import VICTIMS
from tests.support import ROOT


@pytest.mark.slow
@pytest.mark.parametrize("victim", VICTIMS)
def test_a_kill_at_any_point_loses_and_repeats_nothing(victim):
    command = [sys.executable, "-m", "tests.faults.killer", "25", victim]
    outcome = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert outcome.returncode == 0, outcome.stderr[-3000:]
    assert outcome.stdout == f"{victim}: 25 kills\n"
