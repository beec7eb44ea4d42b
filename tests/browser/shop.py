"""A made-up project with a little of everything. `python -m tests.browser.shop` photographs it."""

import json
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from tests.browser.chromium import READER, chromium
from tests.daemons import daemon_of
from tests.support import ROOT, step
from yesterlog.api import Memory

LATER = [
    ("checkout", "codex", "2026-07-21T14:00Z", "Remember that we install packages with pnpm."),
    ("cold-start", "claude-code", "2026-09-15T09:00Z", "Remember that bun replaces pnpm."),
    ("release", "codex", "2026-10-02T16:00Z", "Prepare the release notes."),
    ("coupons", "opencode", "2026-10-06T11:00Z", "Add coupon codes to the cart."),
]


def fill(home):
    """Records the sessions as they happened: each is told something first, and a dream follows."""
    lines = (ROOT / "tests/fixtures/shop_history.jsonl").read_text().splitlines()
    steps = [json.loads(line) for line in lines]
    steps += [step(text, session=id, agent=agent, at=at) for id, agent, at, text in LATER]
    for session in dict.fromkeys(one["session"] for one in steps):
        own = [one for one in steps if one["session"] == session]
        start, end = (datetime.fromisoformat(one["at"]) for one in (own[0], own[-1]))
        with Memory.open(home, clock=lambda start=start: start - timedelta(seconds=5)) as memory:
            told = memory.resume(project="shop", session=session)
            memory.record_delivery(told, agent=own[0]["agent"])
        with Memory.open(home, clock=lambda end=end: end) as memory:
            memory.record(own)
            memory.dream(project="shop")


def photograph(target):
    with tempfile.TemporaryDirectory() as home, daemon_of(home), chromium() as browser:
        fill(home)
        with Memory.open(home) as memory:
            (bun,) = [m for m in memory.memories(project="shop") if "bun" in m.text]
        command = [sys.executable, "-m", "yesterlog.api.cli", "ui", "--json"]
        ui = json.loads(
            subprocess.check_output(
                command, env={"YESTERLOG_HOME": home, "YESTERLOG_EMBEDDER": "none"}
            )
        )
        page = browser.new_page(viewport={"width": 1240, "height": 790}, **READER)
        page.goto(ui["url"])
        page.get_by_text("Up to date").wait_for()
        page.goto(f"{ui['address']}/#/memory?id={bun.id}")
        page.get_by_role("group", name="Lineage").wait_for()
        page.screenshot(path=target)


if __name__ == "__main__":
    photograph(Path(ROOT, "docs/viewer.png"))
