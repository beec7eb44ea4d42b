"""Starts the Chromium that is on PATH, or the one that $CHROMIUM names."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
READER = {"locale": "en-GB", "timezone_id": "UTC"}


@contextmanager
def chromium():
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    assert program, "install Chromium, or name it in $CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *OFFLINE])


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()
