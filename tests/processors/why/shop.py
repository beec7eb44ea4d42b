"""A real repository, and sessions that work in it."""

import os
from datetime import timedelta
from unittest import mock

from tests.support import START, git, repository

CART = """\
def total(items):
    prices = [price * quantity for price, quantity in items]
    return round_to_cents(sum(prices), rounding='half-even')
"""
REQUEST = "Make the cart total count quantities"
REASON = "Prices must be multiplied by quantity, because two of one item were charged as one."


class Shop:
    def __init__(self, memory, folder):
        self.memory = memory
        self.folder = repository(folder, "https://example.com/team/shop")
        self.now = START

    def say(self, session, text, role="user", **fields):
        self.now += timedelta(minutes=1)
        step = {"role": role, "text": text, "session": session, "at": self.now, **fields}
        return self.memory.record([step], project=self.folder)[0]

    def call(self, session, name, given, output="ok", **fields):
        return self.say(session, output, "tool", tool={"name": name, "input": given}, **fields)

    def put(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def write(self, session, path, text, **fields):
        """As a client on another machine would record it."""
        self.put(path, text)
        given = {"file_path": f"/Users/ada/trees/two/{path}", "content": text}
        return self.call(session, "Write", given, **fields)

    def edit(self, session, path, old, new):
        self.put(path, (self.folder / path).read_text().replace(old, new))
        given = {"file_path": f"/Users/ada/shop/{path}", "old_string": old, "new_string": new}
        return self.call(session, "Edit", given)

    def write_cart(self, **fields):
        self.asked = self.say("s1", REQUEST, author="ada", **fields)
        self.explained = self.say("s1", REASON, "assistant", **fields)
        return self.write("s1", "src/cart.py", CART, **fields)

    def git(self, *arguments):
        self.now += timedelta(minutes=1)
        dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], self.now.isoformat())
        with mock.patch.dict(os.environ, dates):
            return git(self.folder, *arguments)

    def commit(self, message="Count quantities"):
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def why(self, target, **options):
        return self.memory.why(target, project=self.folder, **options)

    def found(self, target, **options):
        return [(each.session, each.evidence) for each in self.why(target, **options).answers]
