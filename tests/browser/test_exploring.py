import pytest
from playwright.sync_api import expect

from tests.browser import shop
from tests.browser.chromium import press
from tests.processors.why.shop import REQUEST, Shop
from tests.support import day, step

pytestmark = pytest.mark.browser


def test_a_session_reads_as_episodes_and_is_filtered_to_its_diffs(memory, tmp_path, visit, page):
    work = Shop(memory, tmp_path / "shop")
    work.write_cart()
    work.edit("s1", "src/cart.py", "'half-even'", "'half-up'")
    failed = {"name": "Bash", "input": {"command": "pytest"}, "exit_code": 1}
    work.say("s1", "1 failed: test_rounding", "tool", tool=failed)
    for number in range(110):
        work.say("s1", f"Thought {number}.", "assistant")
    main = visit("session?id=s1")
    for words in (REQUEST, "src/cart.py", "pytest", "left open"):
        expect(main.locator(".episode")).to_contain_text(words)
    rows = main.locator(".timeline [data-row]")
    main.get_by_text("Changes", exact=True).click()
    expect(rows).to_have_count(2)
    expect(rows.last.locator("[data-line=removed]")).to_contain_text("'half-even'")
    expect(rows.last.locator("[data-line=added]")).to_contain_text("'half-up'")
    expect(main).not_to_contain_text("old_string")
    for view, words in (("Failures", "test_rounding"), ("Prompts", REQUEST)):
        main.get_by_text(view, exact=True).click()
        expect(rows).to_contain_text([words])
        expect(rows).to_have_count(1)
    main.get_by_text("All steps").click()
    page.keyboard.press("/")
    page.keyboard.insert_text("thought 77")
    expect(rows.locator(".text")).to_have_text(["Thought 77."])
    for key in ("Escape", "G"):
        page.keyboard.press(key)
    expect(main.locator("[aria-current=step]")).to_contain_text("Thought 109.")
    expect(main.locator("[aria-current=step]")).to_be_in_viewport()


def test_the_front_page_shows_what_keeps_coming_back_and_what_is_stale(memory, tmp_path, visit):
    work = Shop(memory, tmp_path / "shop")
    work.write_cart()
    work.commit()
    memory.remember("Totals are rounded in `src/cart.py`.", project=work.folder, at=work.now)
    memory.memories(project=work.folder)
    work.git("rm", "-q", "src/cart.py")
    work.commit("Drop the cart")
    memory.memories(project=work.folder)
    failed = {"name": "Bash", "input": {"command": "pytest"}, "exit_code": 1}
    for session in ("s2", "s3"):
        work.say(session, "Update the changelog and bump the version number.")
        work.say(session, "ModuleNotFoundError: No module named 'httpx'", "tool", tool=failed)
    main = visit("search")
    for title, words in [
        ("You keep asking", "Update the changelog"),
        ("Errors that keep", "No module named 'httpx'"),
        ("Stale: they name", "Totals are rounded"),
    ]:
        expect(main.locator("section", has_text=title)).to_contain_text(words)
    main.get_by_role("link", name="1 gone stale").click()
    expect(main.get_by_label("Stale")).to_be_checked()
    expect(main.locator(".memory")).to_contain_text("stale: src/cart.py")


def test_the_backtest_is_a_timeline_of_some_sessions_and_counts_all(home, memory, visit):
    shop.fill(home)
    memory.record([step("Hello.", session=f"old-{n}", at=day(-400 - n)) for n in range(10)])
    main = visit("backtest")
    expect(main.locator("section")).to_have_count(10)
    start = main.locator("section").first.locator("[data-row]").first
    expect(start).to_contain_text("Told at the start")
    start.locator("summary").click()
    expect(start.locator("pre")).to_contain_text("bun replaces pnpm")
    press(main, "Count all sessions")
    whole = memory.backtest(project="shop")
    expect(main).to_contain_text(f"In all {whole.sessions} sessions")
    expect(main.locator(".tiles")).to_contain_text(f"of {whole.prompts}")
