import threading

import pytest
import uvicorn
from playwright.sync_api import expect

from tests.browser.chromium import READER, chromium
from yesterlog.api.daemon.app import build_app
from yesterlog.api.http.listener import listen
from yesterlog.api.viewer.access import Access

TOKEN = "made-up-token"

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def zone():
    return READER["timezone_id"]


@pytest.fixture
def page(browser, zone):
    """Fails the test on an error in a script, or on a breach of the content policy."""
    errors = []
    with browser.new_context(**READER | {"timezone_id": zone}) as context:
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda line: "Policy" in line.text and errors.append(line.text))
        yield context.new_page()
    assert errors == []


@pytest.fixture
def address(memory):
    """The daemon's app without its jobs, so that nothing dreams behind a test's back."""
    config = uvicorn.Config(build_app(memory, TOKEN), log_level="error", lifespan="off", ws="none")
    server = uvicorn.Server(config)
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def visit(page, address, home):
    """Goes to a place such as `memories?all=1`, and waits until it is drawn."""

    def visit(place):
        ticket = Access(home, TOKEN).new_ticket()
        page.evaluate("document.querySelector('main')?.replaceChildren()")
        page.goto(f"{address}/#/{place}{'&' if '?' in place else '?'}ticket={ticket}")
        page.locator("main:not([aria-busy]) > :not(noscript)").first.wait_for(state="attached")
        return page.locator("main")

    return visit
