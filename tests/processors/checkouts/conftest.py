import pytest

from tests.support import git, repository


class Checkout:
    def __init__(self, path):
        self.path = path

    def git(self, *arguments):
        return git(self.path, *arguments)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def commit(self, name=None, text=""):
        if name:
            self.write(name, text)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", f"Change {name}")


@pytest.fixture
def shop(tmp_path, monkeypatch):
    shop = Checkout(repository(tmp_path / "shop", "git@example.com:acme/shop.git"))
    shop.write("src/cart.py", "import json\n\ndef cart_total(items):\n    return sum(items)\n")
    shop.commit("src/tax.py", "VAT_RATE = 20\nprint(json.raw_decode)\n")
    monkeypatch.chdir(shop.path)
    return shop
