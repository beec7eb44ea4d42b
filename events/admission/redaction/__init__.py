"""Finds secrets by their shape or by where they stand, and blanks them.

Looking random is never enough: hashes, UUIDs and code must come through unchanged.
"""

import re
from functools import cache, lru_cache
from typing import Any

import re2

from yesterlog.events.admission.redaction import commands, settings, vendors
from yesterlog.events.admission.redaction.values import Found, Rule

_RULES = (*vendors.RULES, *commands.RULES, *settings.RULES)
_QUOTED = re.compile(rb"""[rbuN$@]?(\\?["'`])((?:(?!\1)(?:\\.|[^\n]))*+)\1""")
# Up to a space, a quote, or the next parameter of a query or a connection string.
_BARE = re.compile(rb"""(?:(?![&;,][\w .-]{1,30}=|&&|\\[nrt"']|</)[^\s"'`])*+""")
_AROUND = 60


def redact(text: str) -> str:
    data = text.encode()
    matching = _finder().Match(data)
    if not matching:
        return text
    for index in sorted(matching):
        data = _blank_matches(data, _RULES[index])
    return data.decode()


def redact_field(name: str, value: str) -> str:
    """Redact a value of a JSON object, where its key may be the only sign of a secret."""
    if 0 < len(name) < 100 and _is_secret_name(name) and settings.is_secret_field(name, value):
        return _mark("secret")
    return redact(value)


_is_secret_name = lru_cache(maxsize=1024)(settings.is_secret_name)


def _mark(kind: str) -> str:
    return f"[REDACTED:{kind}]"


def _blank_matches(data: bytes, rule: Rule) -> bytes:
    pieces, done, read = [], 0, 0
    for match in _pattern(rule.pattern).finditer(data):
        start, end = match.span(1)
        if start < read:  # nothing is read twice, which keeps the time linear
            continue
        lead_end, quoted = start, False
        if start == end:
            start, end, quoted = _value_at(data, start)
        read = start if quoted else end
        if start == end:
            continue
        before = data[max(0, lead_end - _AROUND) : lead_end].decode(errors="ignore")
        after = data[end : end + _AROUND].decode(errors="ignore")
        is_mark = before.endswith("[REDACTED:")
        if not is_mark and rule.accepts(Found(data[start:end].decode(), before, after, quoted)):
            pieces += [data[done:start], _mark(rule.kind).encode()]
            done = read = end
    return b"".join([*pieces, data[done:]])


def _value_at(data: bytes, start: int) -> tuple[int, int, bool]:
    """The span of the argument or literal that starts here, and whether it is in quotes."""
    if quoted := _QUOTED.match(data, start):
        return *quoted.span(2), True
    bare = _BARE.match(data, start)
    return start, start + len(bare[0].rstrip(b".,;&)]}\\") if bare else b""), False


@cache
def _finder() -> Any:
    """One pass of the set says which rules may match; for most text that is none."""
    options = re2.Options()
    options.max_mem = 64 * 2**20
    options.encoding = re2.Options.Encoding.LATIN1  # fewer states; the rules decide in UTF-8
    finder = re2.Set.SearchSet(options)
    for rule in _RULES:
        finder.Add((rule.cue or rule.pattern).encode())
    finder.Compile()
    return finder


@cache
def _pattern(pattern: str) -> Any:
    return re2.compile(pattern.encode())
