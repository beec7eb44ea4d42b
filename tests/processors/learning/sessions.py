"""Builders of an agent's steps."""

from tests.support import step

IMPORT_ERROR = """\
Traceback (most recent call last):
  File "/home/dev/shop/app/cart.py", line 3, in <module>
ImportError: cannot import name 'Money' from 'app.prices' (/home/dev/shop/app/prices.py)"""


def reply(text, **fields):
    return step(text, role="assistant", **fields)


def run(command, output="", exit_code=0, **fields):
    tool = {"name": "Bash", "input": {"command": command}, "exit_code": exit_code}
    return step(output, role="tool", tool=tool, **fields)


def edit(path, old="x = 1", new="x = 2", **fields):
    change = {"file_path": path, "old_string": old, "new_string": new}
    return step("ok", role="tool", tool={"name": "Edit", "input": change}, **fields)


def write(path, **fields):
    tool = {"name": "Write", "input": {"file_path": path, "content": "print()"}}
    return step("ok", role="tool", tool=tool, **fields)


def fixing(**fields):
    return [
        run("pytest tests/", IMPORT_ERROR, 1, **fields),
        edit("app/prices.py", "class Cash:", "class Money:", **fields),
        run("pytest tests/", "3 passed", **fields),
    ]


def learned(memory, steps=(), **options):
    memory.record(steps)
    memory.extract()
    return memory.memories(project="shop", **options)
