"""`python -m tests.browser.picture` takes docs/viewer.png: the front page of the demo's project."""

import json
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.browser.chromium import READER, chromium
from tests.daemons import daemon_of
from tests.support import ROOT
from yesterlog.api.cli.commands import demo


def photograph(scratch, target):
    home, shop = scratch / "home", scratch / "shop"
    env = {"YESTERLOG_HOME": home, "YESTERLOG_EMBEDDER": "none", "PATH": "/usr/bin:/bin"}

    def run(*arguments):
        command = [sys.executable, "-m", "yesterlog.api.cli", *arguments, "--json"]
        return json.loads(subprocess.check_output(command, env=env, cwd=shop))

    shop.mkdir()
    with chdir(shop):
        demo._build_repository()
    run("import", demo._HISTORY)
    with daemon_of(home), chromium() as browser:
        page = browser.new_page(viewport={"width": 1240, "height": 716}, **READER)
        page.goto(run("ui")["url"])
        page.get_by_text("Up to date").wait_for()
        page.get_by_text("Errors that keep coming back").wait_for()
        page.keyboard.press("Escape")
        page.screenshot(path=target, animations="disabled")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        photograph(Path(scratch), ROOT / "docs/viewer.png")
