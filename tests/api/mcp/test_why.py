from tests.processors.why.shop import REASON, REQUEST, Shop
from tests.support import files_containing
from yesterlog.api.mcp.calls import Caller
from yesterlog.api.mcp.tools import PROFILE


def test_why_quotes_each_step_so_that_forget_reaches_what_was_delivered(memory, home, tmp_path):
    shop = Shop(memory, tmp_path / "shop")
    shop.write_cart()
    commit = shop.commit()
    caller = Caller(lambda project, writes: memory, str(shop.folder), session="reader")
    text = PROFILE.call("why", {"target": "src/cart.py:2"}, caller).text
    for part in (f"> {REQUEST}", f"> {REASON}", "session s1", "evidence: edit", commit[:10]):
        assert part in text
    assert len(memory.audit("reader")) == 1
    memory.forget([shop.explained])
    assert not files_containing(home, "charged as one")
