"""`recall` with no daemon, against importing the native libraries that it needs."""

import os
import statistics
import subprocess
from collections.abc import Iterator

from evals.speed.timing import Row, in_turns
from evals.speed.wheel import install_wheel
from evals.speed.workload import LARGE, Workload

_LIBRARIES = "import apsw, msgspec, numpy, onnxruntime, tokenizers"
_IDENTIFIERS = ("get_queryset", "ValueError", "setup.py", "test_utils", "assertEqual")
_ROUNDS = 10


def cold_recall(workload: Workload) -> Iterator[Row]:
    size = workload.size // 10
    (scratch := workload.scratch / "cold").mkdir()
    programs = install_wheel(scratch)
    home = workload.home(size)
    environment = os.environ | {"YESTERLOG_HOME": str(home), "ORT_DISABLE_TELEMETRY": "1"}

    def run(program: str, *arguments: str) -> None:
        command = [str(programs / program), *arguments]
        subprocess.run(command, env=environment, check=True, capture_output=True)

    def recall(query: str) -> None:
        run("yesterlog", "recall", "--project", LARGE, "--", query)

    works = (
        lambda n: recall(workload.questions[n]),
        lambda n: recall(_IDENTIFIERS[n % len(_IDENTIFIERS)]),
        lambda n: run("python", "-c", _LIBRARIES),
    )
    in_turns([0], *works)  # compiles the bytecode
    question, identifier, bare = map(statistics.median, in_turns(range(_ROUNDS), *works))
    yield Row(f"A question with no daemon, {size:,} steps", "ms", question, bare, 2)
    yield Row("An identifier with no daemon", "ms", identifier, bare, 1.2)
