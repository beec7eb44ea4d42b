import pytest
from playwright.sync_api import expect

from tests.processors.why.shop import REASON, REQUEST, Shop

pytestmark = pytest.mark.browser


def test_a_line_leads_to_its_commit_and_its_session(memory, tmp_path, page, visit):
    shop = Shop(memory, tmp_path / "shop")
    shop.write_cart()
    commit = shop.commit("Count <b>quantities</b>")
    main = visit("why")
    field = page.get_by_label("Line, file or commit")
    field.fill("src/cart.py:9")
    field.press("Enter")
    expect(main.get_by_role("alert")).to_contain_text("past the end")
    field.fill("src/cart.py:2")
    field.press("Enter")
    for text in (REQUEST, REASON, "Count <b>quantities</b>", "for ada", "line 2"):
        expect(main.locator("article")).to_contain_text(text)
    main.get_by_role("link", name=commit[:10]).click()
    expect(field).to_have_value(commit)
    main.get_by_role("link", name="In its session").click()
    expect(main.locator("[aria-current=step]")).to_contain_text("Write")


def test_a_file_is_found_and_a_line_of_it_is_chosen(memory, tmp_path, page, visit):
    shop = Shop(memory, tmp_path / "shop")
    shop.write_cart()
    shop.put("README.md", "A <b>shop</b>.\n")
    shop.commit()
    shop.say("s2", "Round halves up, as the bank does")
    shop.edit("s2", "src/cart.py", "rounding='half-even'", "rounding='half-up'")
    main = visit("why")
    expect(main.locator(".list a")).to_have_text(["src/cart.py", "README.md"])
    page.keyboard.insert_text("cart")
    expect(main.locator(".list a")).to_have_text(["src/cart.py"])
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    answers = main.locator("aside .answer")
    expect(answers).to_have_count(2)
    main.locator(".code li").nth(1).click()
    expect(answers).to_have_count(1)
    expect(answers).to_contain_text(REQUEST)
    for key in ("j", "Enter"):
        page.keyboard.press(key)
    expect(answers).to_contain_text("Round halves up")
    page.reload()
    expect(main.locator(".code [aria-current]")).to_contain_text("half-up")
    expect(visit("file?path=README.md").locator(".code")).to_have_text("A <b>shop</b>.")


def test_a_deleted_file_still_shows_its_history(memory, tmp_path, visit):
    shop = Shop(memory, tmp_path / "shop")
    shop.write_cart()
    shop.commit()
    shop.git("rm", "-q", "src/cart.py")
    main = visit("file?path=src/cart.py")
    expect(main).to_contain_text("is not in the checkout")
    expect(main.locator(".answer")).to_contain_text(REQUEST)
    expect(visit("file?path=../outside").get_by_role("alert")).to_contain_text("is outside")
