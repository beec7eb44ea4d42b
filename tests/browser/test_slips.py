"""What a hurried user does, and what the page must then say."""

import time

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import press
from tests.ledger_support import current, deliver, port, remember
from tests.support import day, files_containing, step
from yesterlog.events.bodies.sessions import SessionCompacted
from yesterlog.events.ids import random_id
from yesterlog.events.model import Draft

pytestmark = pytest.mark.browser

HOST = "The staging host is zebra-7.internal."


def in_conflict(memory, *services):
    for service in services:
        for branch, number in (("main", 8080), ("feature", 9090)):
            memory.remember(port(number, service), project="shop", branch=branch)


def test_the_preview_of_forget_has_every_copy_in_words(memory, visit, page):
    tool = {"name": "Bash", "input": {"command": "ping zebra-7"}}
    memory.record([step(f"{HOST} {number}") for number in range(8)])
    memory.record([step("", role="tool", tool=tool, at=day(number)) for number in range(7)])
    memory.record([step(HOST, privacy_tags=["private"])])
    press(visit("search?q=zebra-7"), "Forget all that contains this text…")
    rows = page.get_by_role("dialog").get_by_role("listitem")
    expect(rows).to_have_count(16)
    expect(rows.filter(has_text="zebra-7")).to_have_count(15)
    expect(rows.filter(has_text="(private)")).to_have_count(1)


def test_forget_checks_the_whole_text_before_it_says_that_it_is_gone(memory, visit, page):
    start = "This opening is the same in each of the steps, and it is over sixty characters long."
    alike, _, copied, _ = memory.record(
        [step(f"{start} {end}", at=day(n)) for n, end in enumerate(("A.", "B.", HOST, HOST))]
    )
    for id, verdict in ((alike, "the text is gone"), (copied, "still occurs")):
        press(visit(f"event?id={id}").locator("[aria-current=step]"), "Forget")
        press(page.get_by_role("dialog"), "Forget for good")
        expect(page.get_by_role("dialog", name="Erased 1 event")).to_contain_text(verdict)


def test_a_recap_and_a_private_step_can_be_forgotten(memory, home, visit, page):
    _, private = memory.record(
        [step("Hello.", at=day(0)), step("The margin is thin.", privacy_tags=["private"])]
    )
    labels = {"project": "shop", "origin": "agent", "session": "s1", "at": day(1)}
    memory._home.recorder.append([Draft(id=random_id(), body=SessionCompacted(HOST), **labels)])
    dialog = page.get_by_role("dialog")
    for place, row, words in [
        ("session?id=s1&view=steps", "[data-kind='session.compacted']", "zebra-7"),
        (f"event?id={private}", ".empty", "margin is thin"),
    ]:
        main = visit(place)
        expect(main).not_to_contain_text("margin")
        assert files_containing(home, words)
        press(main.locator(row), "Forget")
        press(dialog, "Forget for good")
        expect(page.get_by_role("dialog", name="Erased 1 event")).to_be_visible()
        assert files_containing(home, words) == []


def test_a_forget_that_is_under_way_says_that_it_cannot_be_stopped(memory, visit, page):
    remember(memory, HOST)
    dialog, held = page.get_by_role("dialog"), []
    press(visit("memories"), "Forget")
    expect(dialog).to_contain_text("1 event would go")
    page.route("**/calls/forget", lambda route: held.append(route))
    press(dialog, "Forget for good")
    expect(dialog).to_contain_text("cannot be stopped")
    expect(dialog.get_by_role("button", name="Cancel")).to_be_disabled()
    page.keyboard.press("Escape")
    expect(dialog).to_be_visible()
    held[0].continue_()
    expect(page.get_by_role("dialog", name="Erased 1 event")).to_be_visible()


def test_a_dream_run_outlives_a_forgotten_memory_and_keeps_its_conflicts(memory, visit, page):
    forgotten, *_ = remember(memory, port(80, "web"), port(81, "web"), port(90), port(91))
    in_conflict(memory, "mail")
    memory.dream(project="shop")
    memory.forget([forgotten])
    run = visit("dreams").locator(".run")
    for words in ("2 decisions", "(private or forgotten)", port(81, "web"), port(90)):
        expect(run).to_contain_text(words)
    press(run, "Undo")
    press(page.get_by_role("dialog"), "Undo")
    expect(run).to_contain_text("undone")
    expect(visit("conflicts").locator(".conflict")).to_contain_text(port(9090, "mail"))


def test_a_double_click_retracts_one_memory(memory, visit, page):
    remember(memory, "One.", "Two.", "Six.")
    rows = visit("memories").locator(".memory")
    rows.first.get_by_role("button", name="Retract").hover()
    for count in (1, 2):  # the list is drawn again between the two
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(rows).to_have_count(2)
    press(rows.last, "Pin")
    expect(rows.first).to_contain_text("pinned")
    assert current(memory) == ["One.", "Two."]


def test_a_filter_that_was_just_typed_does_not_follow_to_the_next_page(memory, visit, page):
    remember(memory, "One.")
    page.clock.install()
    visit("memories")
    page.clock.pause_at(time.time() + 3600)
    page.route("**/calls/review_page?*", lambda route: None)  # so that the old page stays
    page.get_by_label("Filter by text").fill("half a wo")
    with page.expect_request("**/calls/review_page?*"):
        page.get_by_role("link", name="Review").click()
    page.clock.run_for(1000)
    assert page.evaluate("location.hash") == "#/review?project=shop"


def test_a_link_to_a_late_delivery_opens_its_page(memory, visit):
    memory.record([step(f"Step {number}.", at=day(number)) for number in range(250)])
    (id,) = remember(memory, HOST)
    deliver(memory, id, day(180))
    main = visit(f"memory?id={id}")
    main.locator("section", has_text="Delivered").last.locator("a.text").click()
    expect(main.locator("[aria-current=step]")).to_contain_text("what the agent was told")
    expect(main.locator("[aria-current=step]")).to_be_in_viewport()
    expect(main.locator(".pager").first).to_contain_text("101–200 of 250")


def test_settling_the_last_conflict_of_the_last_page_shows_the_others(memory, visit):
    in_conflict(memory, *(f"{a}{b}service" for a in "abc" for b in "defghij"))
    memory.dream(project="shop")
    cards = visit("conflicts?offset=20").locator(".conflict")
    expect(cards).to_have_count(1)
    press(cards, "Both are true")
    expect(cards).to_have_count(20)


def test_pinning_says_what_it_does_to_that_memory(memory, visit, page):
    memory.retract(*remember(memory, "Gone."))
    memory.remember("Hush.", project="shop", privacy_tags=["private"])
    rows, toast = visit("memories?all=1").locator(".memory"), page.locator("#toast")
    page.get_by_label("Show private").check()
    press(rows.filter(has_text="Hush."), "Pin")
    expect(toast).to_contain_text("As it is private, no session is told it.")
    expect(rows.first).to_contain_text("pinned")
    press(rows.filter(has_text="Gone."), "Pin to revive")
    expect(toast).to_contain_text("It is current again")
