"""A made-up project with a little of everything."""

import json
from datetime import datetime, timedelta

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
