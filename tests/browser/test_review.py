import pytest
from playwright.sync_api import expect

from tests.browser.chromium import press
from tests.ledger_support import current, deliver, remember
from tests.processors.learning.lessons.support import answer, lesson, suggested
from tests.support import day, repository, step

pytestmark = pytest.mark.browser

LESSONS = {
    "Give each migration a down step.": "where is the down step of the migration",
    "Keep prices in cents.": "those prices should be cents",
    "Do not force a push.": "you did force a push",
    "Name tests after behaviour.": "those tests name no behaviour",
}


def suggest(memory):
    lessons = []
    for number, (text, words) in enumerate(reversed(LESSONS.items())):
        place = {"session": f"s{number}", "at": day(number)}
        steps = [step("It is all done.", role="assistant", **place)]
        _, id = memory.record([*steps, step(f"Wait, {words}? Look again.", **place)])
        lessons.append(lesson(text, (id, words), guard={"command": "push --force"}))
    answer(memory, *lessons)
    assert suggested(memory) == list(LESSONS)


def test_suggestions_are_worked_through_from_the_keyboard(memory, visit, page):
    suggest(memory)
    migration, _, push, names = LESSONS
    main = visit("review")
    cards, dialog = main.locator(".suggestion"), page.get_by_role("dialog")

    def key(name, left):
        page.keyboard.press(name)
        expect(cards).to_have_count(left)
        expect(cards.first).to_be_focused()

    expect(cards.first.locator("mark")).to_have_text(LESSONS[migration])
    expect(cards.first).to_contain_text(f"Wait, {LESSONS[migration]}? Look again.")
    expect(cards.first).to_contain_text("It is all done.")
    key("d", 3)
    key("z", 4)
    expect(cards.first.locator("mark")).to_have_text(LESSONS[migration])
    key("a", 3)
    page.keyboard.press("e")
    dialog.get_by_label("Text").fill("Prices are whole cents.")
    key("Control+Enter", 2)
    page.keyboard.press("g")
    expect(dialog.get_by_label("Refuse commands")).to_have_value("push --force")
    dialog.get_by_label("Refuse commands").fill("push (")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).not_to_be_empty()
    assert suggested(memory) == [push, names]
    dialog.get_by_label("Refuse commands").fill("push -f")
    key("Enter", 1)
    key("z", 1)
    expect(page.locator("#toast")).to_contain_text("A guard is not undone here")
    page.keyboard.press("d")
    expect(main).to_contain_text("Nothing waits for review")
    assert sorted(current(memory)) == [push, migration, "Prices are whole cents."]
    assert [(g.text, g.command) for g in memory.guards(project="shop")] == [(push, "push -f")]

    visit("memories?q=force").locator(".memory").focus()
    page.keyboard.press("g")
    dialog.get_by_label("Refuse commands").fill("")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Lifted")
    assert memory.guards(project="shop") == []


def test_promoting_shows_the_diff_before_it_writes(memory, tmp_path, visit, page):
    folder = repository(tmp_path / "shop")
    id = memory.remember("Prices are in cents.", project=folder)
    memory.remember("Posts are in Markdown.", project=repository(tmp_path / "blog"))
    visit(f"memory?id={id}")  # with no project, the link opens the one that was last written
    expect(page.get_by_label("Project", exact=True).locator("option")).to_have_text(
        ["blog", "shop"]
    )
    page.keyboard.press("m")
    expect(page.get_by_role("dialog").locator(".diff")).to_contain_text("+- Prices are in cents.")
    assert not (folder / "AGENTS.md").exists()
    page.keyboard.press("Control+Enter")
    expect(page.locator("#toast")).to_contain_text("Wrote 1 lesson")
    assert "Prices are in cents." in (folder / "AGENTS.md").read_text()


def test_filtered_memories_are_retracted_together_and_brought_back(memory, visit, page):
    told, pinned, _ = remember(memory, "One.", "Two.", "Three.", kind="fix")
    memory.remember("Four.", project="shop")
    memory.pin(pinned)
    deliver(memory, told, day(1))
    main = visit("memories")
    texts = main.locator(".memory > .text")
    page.get_by_label("Kind", exact=True).select_option("fix")
    page.get_by_label("Never delivered").check()
    expect(texts).to_have_text(["Two.", "Three."])
    for key in "Xr":
        page.keyboard.press(key)
    expect(main).to_contain_text("No memory passes")
    assert current(memory) == ["One.", "Four."]
    press(page.locator("#toast"), "Undo")
    expect(texts).to_have_text(["Two.", "Three."])
    expect(main.locator(".memory").first).to_contain_text("pinned")


def test_memories_are_filtered_by_origin_and_by_file(memory, visit, page):
    memory.remember("Round once.", project="shop", paths=["billing/*.py"])
    memory.remember("The rates are in `billing/tax.py`.", project="shop", origin="agent")
    memory.remember("Deploy on Tuesdays.", project="shop")
    texts = visit("memories").locator(".memory > .text")
    page.get_by_label("About a file").fill("billing/tax.py")
    expect(texts).to_have_text(["The rates are in billing/tax.py.", "Round once."])
    page.get_by_label("Origin").select_option("user")
    expect(texts).to_have_text(["Round once."])
