import pytest
from playwright.sync_api import expect

from tests.browser.chromium import press
from tests.ledger_support import Clock, current, port, remember
from tests.support import files_containing, step
from yesterlog.api import Memory

pytestmark = pytest.mark.browser


def test_pin_correct_and_retract_from_the_keyboard(memory, visit, page):
    remember(memory, "Deploy on Tuesdays.", "Prices are in cents.")
    rows = visit("memories").locator(".memory")
    for key in "jjp":
        page.keyboard.press(key)
    expect(rows.first).to_contain_text("Deploy on Tuesdays.")
    expect(rows.first).to_be_focused()
    page.keyboard.press("c")
    page.get_by_label("Text", exact=True).fill("<private>All of it.</private>")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("a memory needs some text")
    page.get_by_label("Text", exact=True).fill("Deploy on Mondays.")
    page.keyboard.press("Control+Enter")
    expect(rows.first).to_contain_text("Deploy on Mondays.")
    expect(rows.first).to_be_focused()
    for key in "jr":
        page.keyboard.press(key)
    expect(rows).to_have_count(1)
    assert [(m.text, m.pinned) for m in memory.memories(project="shop")] == [
        ("Deploy on Mondays.", True)
    ]


def test_forget_shows_what_goes_and_erases_only_when_told(memory, home, visit, page):
    (said,) = memory.record([step("The staging host is zebra-7.internal.")])
    id = memory.remember("Staging is at zebra-7.internal.", project="shop", sources=[said])
    memory.record_delivery(memory.resume(project="shop", session="s1"))
    main, dialog = visit(f"memory?id={id}"), page.get_by_role("dialog")
    press(main, "Forget")
    expect(dialog).to_contain_text("2 events would go")
    expect(dialog.get_by_role("listitem").last).to_contain_text("derived")
    page.keyboard.press("Enter")
    expect(dialog).to_have_count(0)
    assert current(memory) == ["Staging is at zebra-7.internal."]

    press(main, "Forget")
    dialog.get_by_label("Also the 1 step").check()
    expect(dialog).to_contain_text("3 events would go")
    press(dialog, "Forget for good")
    expect(page.get_by_role("dialog", name="Erased 3 events")).to_contain_text("Out of reach")
    assert files_containing(home, "zebra-7") == []
    press(dialog, "Close")
    expect(main).to_contain_text("No memories yet")


def test_a_text_or_a_session_is_forgotten_in_this_project_alone(memory, visit, page):
    ids = memory.record(
        [step("Host zebra-7."), step("Hello."), step("Host zebra-7.", project="blog")]
    )
    dialog = page.get_by_role("dialog")
    for place, name, erased in [
        ("search?project=shop&q=zebra-7", "Forget all that contains this text…", ids[:1]),
        ("session?project=shop&id=s1", "Forget session", ids[:2]),
    ]:
        press(visit(place), name)
        press(dialog, "Forget for good")
        expect(page.get_by_role("dialog", name="Erased 1 event")).to_be_visible()
        assert [id for id in ids if memory.show(id).kind == "erased"] == erased


def test_a_held_run_is_approved_and_then_undone(memory, home, visit, page):
    clock = Clock()
    with Memory.open(home, clock=clock) as unattended:
        remember(unattended, *[port(number) for number in range(8000, 8015)])
        clock.advance(minutes=10)
        unattended.dream_when_due()
    main = visit("search")
    main.get_by_role("link", name="A dream run waits").click()
    expect(main.locator(".decisions li")).to_have_count(5)
    press(main, "Show more (9 left)")
    expect(main.locator(".decisions li")).to_have_count(14)
    assert len(current(memory)) == 15
    press(main, "Approve")
    press(main, "Undo")
    assert current(memory) == [port(8014)]
    press(page.get_by_role("dialog"), "Undo")
    expect(main.locator(".run").first).to_contain_text("undone")
    assert len(current(memory)) == 15


def test_one_decision_is_reverted_alone(memory, visit):
    remember(memory, port(80), port(81), port(90, "mail"), port(91, "mail"))
    memory.dream(project="shop")
    first = visit("dreams").locator(".decisions li").first
    press(first, "Revert this")
    expect(first).to_contain_text("reverted")
    assert current(memory) == [port(80), port(81), port(91, "mail")]


def test_a_conflict_is_settled_or_dismissed(memory, visit):
    for service in ("api", "mail"):
        for branch, number in (("main", 8080), ("feature", 9090)):
            memory.remember(port(number, service), project="shop", branch=branch)
    main = visit("dreams")
    press(main, "Dream now")
    expect(main).to_contain_text("2 possible conflicts")
    cards = visit("conflicts").locator(".conflict")
    press(cards.filter(has_text="mail"), "Keep the older")
    expect(cards).to_have_count(1)
    press(cards, "Both are true")
    expect(main).to_contain_text("No conflicts")
    assert sorted(current(memory)) == [port(8080), port(9090), port(8080, "mail")]
