"""`make team-demo`: two agents with homes of their own share a discovery through real Kafka."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from deploy.kafka.broker import Broker, BrokerError

QUESTION = "why do refunds get charged twice?"
DISCOVERY = "Refunds get charged twice when a retry lacks the Idempotency-Key header."


class Machine:
    """A home, as one member's machine would have it."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        # Words are enough here, so the demo downloads no model.
        self._variables = {"YESTERLOG_HOME": str(folder / name), "YESTERLOG_EMBEDDER": "none"}

    def show(self, *arguments: str) -> None:
        print(f"\n{self.name}$ yesterlog {shlex.join(arguments)}")
        print(self.run(*arguments), end="", flush=True)

    def run(self, *arguments: str) -> str:
        return subprocess.run(
            [sys.executable, "-u", "-m", "yesterlog.api.cli", *arguments],
            env=os.environ | self._variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=True,
        ).stdout


def share_a_discovery(brokers: str, folder: Path) -> bool:
    backend, frontend = Machine("backend", folder), Machine("frontend", folder)
    kafka, project = ("--brokers", brokers), ("--project", "shop")
    backend.show("team", "init", *kafka)
    for machine in (backend, frontend):
        machine.show("team", "join", *kafka, *project, "--name", machine.name)
    frontend.show("recall", QUESTION, *project)

    backend.show("remember", DISCOVERY, "--kind", "fix", *project)
    backend.show("remember", "My refund test card ends in 4242.", "--private", *project)
    backend.show("team", "sync")
    frontend.show("team", "sync")
    frontend.show("recall", QUESTION, *project)
    frontend.show("team", "status")

    log = frontend.run("log", "--json")
    return DISCOVERY in log and "test card" not in log


def main() -> int:
    print("Starting Apache Kafka. The first time, Maven fetches about 45 MB.", flush=True)
    try:
        with tempfile.TemporaryDirectory() as folder, Broker(Path(folder, "kafka")) as broker:
            worked = share_a_discovery(broker.plaintext, Path(folder))
    except (BrokerError, subprocess.CalledProcessError) as error:
        print(getattr(error, "output", error), file=sys.stderr)
        return 1
    print(
        "\nThe discovery arrived, and the private note stayed home." if worked else "\nIt failed."
    )
    return 0 if worked else 1


if __name__ == "__main__":
    sys.exit(main())
