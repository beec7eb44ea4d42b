"""Finds secrets by their shape or by the name that they are given, and blanks them.

There is no entropy test: hashes, UUIDs and code must come through unchanged.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import re2

_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)|[_.-]pass|[_.-]pwd|secret|token|credentials?"
    r"|(?:api|access|secret|private|auth|account|signing|encryption|master|license)[_-]?key"
    r"|secret_key_base)"
)
_SECRET_NAME = re.compile(rf"(?i).*{_SECRET_WORD}|authorization|cookie")
_PLACEHOLDER = re.compile(
    r"(?i)[$%<{\[(`]|\W*$|x+$|\.\.\.|your[_ -]|(?:none|null|nil|true|false|undefined)$"
)
_CODE = re.compile(
    r"[A-Za-z_][\w.:]*[(\[{]"  # a call or an index
    r"|[&*]?[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)+\W*$"  # an attribute
    r"|[&*]?[A-Za-z_-]+(?:8|16|32|64|128|256|512|[1-9])?\W*$"  # a name or a type
    r"|[\d_.]+\W*$|[~.]*/"  # a number or a path
)
_SECRET_VARIABLE = re.compile(r"(?i)\w*(?:pass|pwd|secret|token|key|cred|hash)[a-z_]*\d?\W*$")


def _is_literal(name: str, value: str) -> bool:
    return not _PLACEHOLDER.match(value)


def _is_quoted_secret(name: str, value: str) -> bool:
    if not _is_literal(name, value):
        return False
    if "pass" in name.lower():
        # As in PASSWORD = "password", or a form's label.
        return not re.fullmatch(r"(?i)[a-z_ ]*password[a-z_ ]*\d?[:.]? ?", value)
    # Parsers and language models have tokens too, and those are words.
    return len(value) >= 8 and " " not in value and (
        "token" not in name.lower() or len(value) >= 20 or not _CODE.match(value)
    )  # fmt: skip


def _is_bare_secret(name: str, value: str) -> bool:
    """Without quotes, `password = value` is more often code than a secret."""
    if not _is_literal(name, value):
        return False
    in_environment = name.isupper() and name.endswith("=") and " " not in name
    if in_environment and not re.match(r"[\w.]+[(\[]|[~.]*/|(?:os|self|settings)\.", value):
        return True
    is_password = re.search(r"(?i)pass|pwd", name)
    if is_password and re.fullmatch(r"[A-Za-z]+\d+\W*|\d{6,}|[a-z]+(?:-[a-z]+){2,}", value):
        return not _SECRET_VARIABLE.match(value) and not re.match(r"(?i)(u?int|base|sha)\d", value)
    return len(value) >= (6 if is_password else 8) and not _CODE.match(value)


def _is_spoken_secret(name: str, value: str) -> bool:
    return _is_bare_secret(name, value.strip("`'\".,;"))


def _has_digit(name: str, value: str) -> bool:
    return any(map(str.isdigit, value))


class _Rule(NamedTuple):
    """The pattern's last group is the secret; what precedes it in the match is its name."""

    kind: str
    pattern: str
    accepts: Callable[[str, str], bool] | None = None


_KEY_LABEL = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_NAMED = rf"(?i)\w*{_SECRET_WORD}\\?[\"']?\]?[ \t]*(?::=|=>|[:=])[ \t]*"
_RULES = (
    _Rule("private-key", rf"(?s)(-----BEGIN{_KEY_LABEL}.*?-----END{_KEY_LABEL})"),
    _Rule("private-key", rf"(-----BEGIN{_KEY_LABEL}(?:(?:\s|\\n)+[A-Za-z0-9+/=]{{16,}})+)"),
    _Rule("aws-key", r"\b((?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16})\b"),
    _Rule("github-token", r"(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"),
    _Rule("gitlab-token", r"(gl(?:pat|dt|rt|ptt)-[\w-]{20,})"),
    _Rule("api-key", r"(?:\b|\\n)(sk-(?:ant|proj|or|svcacct|admin)-[\w-]{16,})"),
    _Rule("api-key", r"(?:\b|\\n)(sk-[A-Za-z0-9]{20,})"),
    _Rule("stripe-key", r"((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,})"),
    _Rule("slack-token", r"((?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,})"),
    _Rule("webhook", r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{20,})"),
    _Rule("google-key", r"(AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,})"),
    _Rule("api-key", r"\b((?:npm|hf|gsk|dop_v1|shpat|lin_api|r8|sbp)_[A-Za-z0-9]{30,})"),
    _Rule("api-key", r"\b((?:pypi-Ag|xai-|hvs\.|dckr_pat_|AGE-SECRET-KEY-)[\w-]{24,})", _has_digit),
    _Rule("api-key", r"\b(SG\.[\w-]{16,}\.[\w-]{16,})"),
    _Rule("jwt", r"(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)"),
    _Rule("password", r"://[^\s:/@\"']*:([^\s/\"']+)@[\w\[]", _is_literal),
    _Rule("token", r"https?://([\w-]{20,})@\w", _has_digit),
    _Rule("token", r"(?i)authorization\W+(?:bearer|basic|token) +([\w.~+/=-]{8,})"),
    _Rule("token", r"\bBearer +([\w.~+/=-]{16,})", _has_digit),
    _Rule("token", r"(?i)\bcookie: *(\w[\w.-]*=[^\s\"']{8,}[^\r\n\"']*)"),
    _Rule("password", r"\bcurl\b[^\n]* (?:-u|--user)[ =]?[\"']?[^\s:]+:([^\s\"']+)", _is_literal),
    _Rule("password", r"\b(?:mysql\w*|mariadb)\b[^\n|;&]* -p[\"']?([^\s\"']+)", _is_literal),
    _Rule(
        "password",
        r"\b(?:sshpass -p ?|docker login[^\n|;&]* -p |redis-cli[^\n|;&]* -a )[\"']?([^\s\"']+)",
        _is_literal,
    ),
    _Rule(
        "password", r"(?:IDENTIFIED BY|(?i:with|encrypted) (?i:password)) '([^']+)'", _is_literal
    ),
    _Rule("password", rf"(?i)--[a-z-]*{_SECRET_WORD}=[\"']?([^\s\"']{{4,}})", _is_literal),
    _Rule("password", rf"(?i)--[a-z-]*{_SECRET_WORD} ([^\s-]\S{{3,}})", _is_spoken_secret),
    _Rule("secret", _NAMED + r"[rb]?\\?\"([^\"\\\n]{4,})\\?\"", _is_quoted_secret),
    _Rule("secret", _NAMED + r"[rb]?'([^'\n]{4,})'", _is_quoted_secret),
    _Rule("secret", _NAMED + r"([^\s\"'`=,;&\\][^\s\"'`,;&\\]{3,})", _is_bare_secret),
    _Rule(
        "secret", r"(?i)\b(?:password|passphrase|api key|token) is:? (\S{6,})", _is_spoken_secret
    ),
)


def redact(text: str) -> str:
    finder, patterns = _compiled()
    data = text.encode()
    matching = finder.Match(data)
    if not matching:
        return text
    for index in sorted(matching):
        data = _blank_matches(data, patterns[index], _RULES[index])
    return data.decode()


def redact_field(name: str, value: str) -> str:
    """Redact a value of a JSON object, where its key may be the only sign of a secret."""
    if len(name) < 100 and _SECRET_NAME.fullmatch(name) and _is_quoted_secret(name, value):
        return _mark("secret")
    return redact(value)


def _mark(kind: str) -> str:
    return f"[REDACTED:{kind}]"


def _blank_matches(data: bytes, pattern: Any, rule: _Rule) -> bytes:
    pieces, done = [], 0
    for match in pattern.finditer(data):
        start, end = match.span(pattern.groups)
        name, value = data[match.start() : start].decode(), data[start:end].decode()
        if rule.accepts is None or rule.accepts(name, value):
            pieces += [data[done:start], _mark(rule.kind).encode()]
            done = end
    return b"".join([*pieces, data[done:]])


@cache
def _compiled() -> tuple[Any, list[Any]]:
    """One pass of the set says which rules match; for most text that is none."""
    options = re2.Options()
    options.max_mem = 64 * 2**20
    finder = re2.Set.SearchSet(options)
    for rule in _RULES:
        finder.Add(rule.pattern.encode())
    finder.Compile()
    return finder, [re2.compile(rule.pattern.encode()) for rule in _RULES]
