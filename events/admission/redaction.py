"""Finds secrets by their shape or by the name that they are given, and blanks them.

There is no entropy test: hashes, UUIDs and code must come through unchanged.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import re2

_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)|[_.-]pass|[_.-]pwd|secret|token|credentials?"
    r"|(?:api|access|secret|private|auth|account|signing|encryption|master|license)[_-]?key"
    r"|secret_key_base)"
)
_PLACEHOLDER = re.compile(
    r"(?i)\$[{(]|\$(?-i:[A-Z_]+|[a-z_]+|\d)\W*$|%[(sv]|[<{\[(`]|\W*$|x+$|\.\.\.|your[_ -]"
    r"|(?:none|null|nil|true|false|undefined)\W*$"
)
_EXPRESSION = re.compile(
    r"[A-Za-z_][\w.:]*[(\[{<]"  # a call, an index or a generic type
    r"|[&*]?[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)+\W*$"  # an attribute
    r"|[~.]*/"  # a path
)
_WORD_OR_NUMBER = re.compile(r"(?:[&*]?[A-Za-z_-]+(?:8|16|32|64|128|256|512|[1-9])?|[\d_.]+)\W*$")
_VARIABLE = re.compile(
    r"(?i)(?:[a-z_]*(?:pass|passw(?:or)?d|pwd|secret|token|key|cred|hash)[a-z_]*\d?"
    r"|str|string|bytes|bool|(?:u?int|base|sha)\d+)\W*$"
)
_PROSE = frozenset(
    {"and", "or", "to", "for", "is", "in", "if", "with", "when", "flag", "option", "argument"}
)


def _is_literal(name: str, value: str) -> bool:
    return not _PLACEHOLDER.match(value) and "[REDACTED" not in name + value


def _is_password(name: str) -> bool:
    return "pass" in name.lower() or "pwd" in name.lower()


def _is_quoted_secret(name: str, value: str) -> bool:
    if not _is_literal(name, value):
        return False
    if _is_password(name):
        # As in PASSWORD = "password", or a form's label.
        return not re.fullmatch(r"(?i)[a-z_ ]*password[a-z_ ]*\d?[:.]? ?", value)
    # Parsers and language models have tokens too, and those are words.
    is_word = "token" in name and len(value) < 20 and _WORD_OR_NUMBER.match(value)
    return len(value) >= 8 and " " not in value and not is_word


def _is_bare_secret(name: str, value: str) -> bool:
    """Without quotes, `password = value` is more often code than a secret."""
    if not _is_literal(name, value):
        return False
    if name.isupper() and re.fullmatch(r"\w+=|\w+_\w+: ", name):  # an environment variable
        return not re.match(r"[\w.]+[(\[]|[~.]*/|(?:os|self|settings)\.|str(?:ing)?$", value)
    if _EXPRESSION.match(value) or _VARIABLE.match(value):
        return False
    if not _WORD_OR_NUMBER.match(value):
        return len(value) >= (6 if _is_password(name) else 8)
    # Of plain words, those that no programmer would choose for a variable.
    unusual = r"[A-Za-z]+\d+\W*|\d{6,}|[a-z]+(?:-[a-z]+){2,}"
    if name.endswith("="):
        unusual += r"|[A-Z][a-z]+[A-Z]\w+"
    return _is_password(name) and bool(re.fullmatch(unusual, value))


def _is_spoken_secret(name: str, value: str) -> bool:
    return _is_bare_secret(name, value.strip("`'\".,;"))


def _is_flag_secret(name: str, value: str) -> bool:
    if _is_password(name) and value.islower() and value.isalpha():
        return value not in _PROSE and not _VARIABLE.match(value)
    return _is_spoken_secret(name, value)


def _is_random(name: str, value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))


class _Rule(NamedTuple):
    """The pattern's last group is the secret; what precedes it in the match is its name."""

    kind: str
    pattern: str
    accepts: Callable[[str, str], bool] | None = None


_KEY_LABEL = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_NAMED = rf"(?i)\w*{_SECRET_WORD}\\?[\"']?\]?(?:: str(?:ing)? =|[ \t]*(?::=|=>|[:=]))[ \t]*"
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
    _Rule("api-key", r"\b((?:pypi-Ag|xai-|hvs\.|dckr_pat_|AGE-SECRET-KEY-)[\w-]{24,})", _is_random),
    _Rule("api-key", r"\b(SG\.[\w-]{16,}\.[\w-]{16,})"),
    _Rule("jwt", r"(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)"),
    _Rule("password", r"://[^\s:/@\"'\[]*:([^\s/\"']+)@[\w\[]", _is_literal),
    _Rule("token", r"https?://([\w-]{20,})@\w", _is_random),
    _Rule("token", r"(?i)authorization\W+(?:bearer|basic|token) +([\w.~+/=-]{8,})"),
    _Rule("token", r"\bBearer +([\w.~+/=-]{16,})", _is_random),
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
    _Rule(
        "password", rf"(?i)--[a-z-]*{_SECRET_WORD}(?:=[\"']?| [\"'])([^\s\"']{{4,}})", _is_literal
    ),
    _Rule("password", rf"(?i)--[a-z-]*{_SECRET_WORD} ([^\s-]\S{{3,}})", _is_flag_secret),
    _Rule("secret", r"\b[A-Z][A-Z0-9_]*_KEY=[\"']?([A-Za-z0-9+/=]{24,})", _is_random),
    _Rule("secret", _NAMED + r"[rb]?\\?\"([^\"\\\n]{4,})\\?\"", _is_quoted_secret),
    _Rule("secret", _NAMED + r"[rb]?'([^'\n]{4,})'", _is_quoted_secret),
    _Rule("secret", _NAMED + r"([^\s\"'`=,;&\\][^\s\"'`,;&\\]{3,})", _is_bare_secret),
    _Rule(
        "secret",
        r"(?i)\b(?:password|passphrase|api key|token)(?: (?:for|of)(?: \S+){1,3})? is:? (\S{6,})",
        _is_spoken_secret,
    ),
)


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
    if name and len(name) < 100 and _is_secret_name(name) and _is_quoted_secret(name, value):
        return _mark("secret")
    return redact(value)


@lru_cache(maxsize=1024)
def _is_secret_name(name: str) -> bool:
    return bool(re.fullmatch(rf"(?i).*{_SECRET_WORD}|authorization|cookie", name))


def _mark(kind: str) -> str:
    return f"[REDACTED:{kind}]"


def _blank_matches(data: bytes, rule: _Rule) -> bytes:
    pattern = _pattern(rule)
    pieces, done = [], 0
    for match in pattern.finditer(data):
        start, end = match.span(pattern.groups)
        name, value = data[match.start() : start].decode(), data[start:end].decode()
        if rule.accepts is None or rule.accepts(name, value):
            pieces += [data[done:start], _mark(rule.kind).encode()]
            done = end
    return b"".join([*pieces, data[done:]])


@cache
def _finder() -> Any:
    """One pass of the set says which rules match; for most text that is none."""
    options = re2.Options()
    options.max_mem = 64 * 2**20
    finder = re2.Set.SearchSet(options)
    for rule in _RULES:
        finder.Add(rule.pattern.encode())
    finder.Compile()
    return finder


@cache
def _pattern(rule: _Rule) -> Any:
    return re2.compile(rule.pattern.encode())
