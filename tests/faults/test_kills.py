import subprocess
import sys

import pytest

from tests.support import ROOT

KILLS = {"append": 40, "projection": 35, "dream": 35, "erasure": 40, "rebuild": 30, "migration": 20}


@pytest.mark.slow
@pytest.mark.parametrize(("work", "kills"), KILLS.items())
def test_a_kill_at_any_point_loses_and_repeats_nothing(work, kills, tmp_path):
    command = [sys.executable, "-m", "tests.faults.killer", work, str(kills), tmp_path]
    outcome = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert outcome.returncode == 0, outcome.stderr[-3000:]
    assert int(outcome.stdout) == kills
