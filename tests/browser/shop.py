"""A made-up project with a little of everything. `python -m tests.browser.shop` photographs it."""

import json
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from tests.browser.chromium import READER, chromium
from tests.daemons import daemon_of
from tests.processors.learning.lessons.support import answer, lesson
from tests.support import ROOT, step
from yesterlog.api import Memory

LATER = [
    ("checkout", "codex", "2026-07-21T14:00Z", "Remember that we install packages with pnpm."),
    ("cold-start", "claude-code", "2026-09-15T09:00Z", "Remember that bun replaces pnpm."),
    ("release", "codex", "2026-10-02T16:00Z", "Prepare the release notes."),
    ("coupons", "opencode", "2026-10-06T11:00Z", "Add coupon codes to the cart."),
]
WAITING = {
    "Keep prices in whole cents, never in floats.": "why is this price a float? cents please",
    "Give each migration a down step.": "where is the down step of that migration?",
}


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


def add_habits(memory):
    """What a front page is for: lessons that wait, a repeated request and a recurring error."""
    error = "ModuleNotFoundError: No module named 'shop.tax'"
    for number, session in enumerate(("refunds", "invoices", "shipping")):
        runs = [
            ("pytest", error, 1),
            ("pip install -e .", "Installed", 0),
            ("pytest", "9 passed", 0),
        ]
        steps = [step("Update the changelog before you commit.")]
        for command, output, code in runs:
            tool = {"name": "Bash", "input": {"command": command}, "exit_code": code}
            steps.append(step(output, role="tool", tool=tool))
        start = datetime.fromisoformat(f"2026-10-1{number}T10:00Z")
        memory.record(
            one | {"session": session, "at": start + timedelta(minutes=minute)}
            for minute, one in enumerate(steps)
        )
    lessons = []
    for text, words in WAITING.items():
        (id,) = memory.record([step(words, session="review", at="2026-10-14T10:00Z")])
        lessons.append(lesson(text, (id, words)))
    answer(memory, *lessons)


def photograph(target):
    with tempfile.TemporaryDirectory() as home, daemon_of(home), chromium() as browser:
        fill(home)
        with Memory.open(home) as memory:
            add_habits(memory)
            memory.catch_up(vectors=False)
        command = [sys.executable, "-m", "yesterlog.api.cli", "ui", "--json"]
        ui = json.loads(
            subprocess.check_output(
                command, env={"YESTERLOG_HOME": home, "YESTERLOG_EMBEDDER": "none"}
            )
        )
        page = browser.new_page(viewport={"width": 1240, "height": 800}, **READER)
        page.goto(ui["url"])
        page.get_by_text("Up to date").wait_for()
        page.get_by_text("Errors that keep coming back").wait_for()
        page.screenshot(path=target)


if __name__ == "__main__":
    photograph(Path(ROOT, "docs/viewer.png"))
