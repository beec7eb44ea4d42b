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
    main.get_by_role("link", name="session s1").click()
    expect(main.locator("[aria-current=step]")).to_contain_text("Write")
