"""Single keys and an editable line, on a terminal."""

import os
import readline
import sys
import termios
import tty

from yesterlog.api.cli.terminal import printable

_END_OF_INPUT = ("", "\x04")


def read_key(prompt: str, keys: str) -> str:
    """One of the keys, without Enter; "" at the end of input."""
    terminal = sys.stdin.fileno()
    before = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal, termios.TCSANOW)
        print(prompt, end="", flush=True)
        while (key := _next_key(terminal)) not in (*keys, *_END_OF_INPUT):
            pass
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, before)
    key = "" if key in _END_OF_INPUT else key
    print(key)
    return key


def edit_line(text: str) -> str:
    """The text as the user leaves it; "" if they give up."""
    readline.set_startup_hook(lambda: readline.insert_text(printable(" ".join(text.split()))))
    try:
        return input("> ").strip()
    except EOFError:
        return ""
    finally:
        readline.set_startup_hook()


def _next_key(terminal: int) -> str:
    """An arrow key sends an escape sequence that ends in A to D, and must decide nothing."""
    key = os.read(terminal, 1)
    if key == b"\x1b" and os.read(terminal, 1) in (b"[", b"O"):
        while b" " <= os.read(terminal, 1) < b"@":
            pass
    return key.decode("latin-1").lower()
