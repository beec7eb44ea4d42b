"""Values that their name gives away, in settings, code, options and sentences."""

import re

from yesterlog.events.admission.redaction.commands import GAP
from yesterlog.events.admission.redaction.values import (
    Found,
    Rule,
    is_code,
    is_credential,
    is_generated,
    is_random,
    is_stand_in,
    is_words,
)

_PASSWORD = (
    r"pass(?:word|wd|phrase|code)|pwd|(?:\b|_|store|key|ssh|db|src|dest)pass|(?-i:[a-z]Pass)"
    r"|(?:\b|_)(?:pw|psk)|rediscli_auth|mnemonic|seed[_ -]?phrase"
)
_KEY = (
    r"secret|token|credentials?|secret_?id|secret-string|key[_-]data|(?:api|access|secret|private"
    r"|auth|account|signing|encryption|master|licen[cs]e|subscription|shared)[_ -]?key"
)
# These name much else, so that the value must look generated too.
_VAGUE = r"[a-z\d][_.-]key|(?-i:[a-z]Key)|auth|authorization|_pat|salt|pepper|sess(?:ion)?_?cookie"
_SUFFIX = r"(?:[_-]?(?:\d|prod|production|staging|dev|live|old|new|value|base|b64|base64|hex))?"
_TELLING = f"(?:{_PASSWORD}|{_KEY}){_SUFFIX}"
_NAME = f"(?:{_PASSWORD}|{_KEY}|{_VAGUE}){_SUFFIX}"
# How those names end, which is quicker to look for.
_CUE = (
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|psk|auth(?:orization)?|mnemonic|phrase|secret(?:_?id)?"
    rf"|token|credentials?|key(?:[_-]data)?|-string|_pat|salt|pepper|cookie){_SUFFIX}"
)

_IS_PASSWORD = re.compile(rf"(?i)(?:{_PASSWORD}){_SUFFIX}$")
_IS_TELLING = re.compile(rf"(?i){_TELLING}$")
_NOT_SECRET = re.compile(
    r"(?i)(?:(?:public|pub|publishable|site|cache|primary|foreign|partition|sort|row|object|s3"
    r"|idempotency|dedupe?|routing|storage|query|project|host|gpg|ssh|kms|lookup|content|trace)"
    r"[_.-]?key|(?:page|next|continuation|sync|cancel|eos|bos|pad|unk|sep|mask)[_-]?token"
    r"|(?:forgot|show|hide|has|is|use|require|invalid|hashed|existing)[_-]?(?:password|secret))$"
    r"|^(?-i:PASS|NOPASSWD)$"
)
_LAST_NAME = re.compile(r"\b(\w++(?:[.-]\w++)*+)((?:\W|\b(?:str|string|default|None|or)\b)*+)$")
_QUOTE = r"""\\?["']"""
_TYPE = r"(?::? &?(?:str|string)(?: \| None)?|\[\])"
_ASSIGNED = rf"(?:{_QUOTE})?\]?(?:\*\*)?(?:{_TYPE} =|[ \t]*(?::=|=>|\?=|:-|[:=]))(?:\*\*)?[ \t]*"


def is_secret_name(name: str) -> bool:
    return bool(re.search(rf"(?i){_NAME}$|^cookie$", name))


def is_secret_field(name: str, value: str) -> bool:
    if name.lower() in ("authorization", "cookie"):
        return len(value) >= 8 and not is_stand_in(value.rpartition(" ")[2])
    return bool(value) and _fits(name, Found(value, "", "", quoted=True), is_literal=True)


def _fits(name: str, found: Found, *, is_literal: bool) -> bool:
    """`is_literal` says that a word in this place is neither a variable, a type nor prose."""
    value = found.value
    if len(value) < 4 or is_stand_in(value) or _NOT_SECRET.search(name):
        return False
    if name.endswith("PWD") and value.startswith("/"):  # the shell's folder
        return False
    if not found.quoted and is_code(value) and (not is_literal or re.search(r"[(\[]", value)):
        return False
    if _IS_PASSWORD.search(name):
        if is_literal:
            return True
        is_variable = re.fullmatch(r"(?i)[&*]?[a-z_]*(?:pass|pw|secret|key|hash)[a-z_]*\d?", value)
        return len(value) >= 6 and not is_words(value.lstrip("&*")) and not is_variable
    if " " in value or re.fullmatch(r"[\d_.,-]{1,15}\w?|0x[\da-fA-F]{40}", value):
        return False
    if not _IS_TELLING.search(name):
        return len(value) >= 20 and is_generated(found)
    # Parsers and language models have tokens too, and those are words.
    if is_literal and (name.isupper() or not re.search("(?i)token|credential", name)):
        return len(value) >= 8
    is_odd = is_random(value) or re.search(r"[A-Za-z]\W?\d\d", value)
    return len(value) >= 8 and bool(is_odd) and not is_words(value)


def _named(found: Found) -> tuple[str, str, str]:
    """The start of the line, the name, and what joins the name to the value."""
    line = found.before.rstrip().rpartition("\n")[2] + " " * found.before.endswith((" ", "\t"))
    match = _LAST_NAME.search(line)
    return (line[: match.start()], match[1], match[2]) if match else (line, "", "")


def _is_assigned(found: Found) -> bool:
    value = found.value
    if len(value) < 4 or value[0] in "=:" or is_stand_in(value):
        return False
    start, name, joint = _named(found)
    if found.quoted:
        is_branch = start.endswith(("? '", '? "'))  # `hidden ? "password" : "text"`
        return not is_branch and _fits(name, found, is_literal=True)
    if joint in (
        "=",
        ":-",
    ):  # a shell, a query or a connection string, unless it is a call's keyword
        is_literal = not found.after.startswith((",", ")")) and not start.endswith(("(", ", "))
        is_literal &= name.isupper() or not is_code(value)
    else:  # a line of YAML or of an INI file
        is_alone = not re.search("[A-Za-z]", start) and re.match(r"\r?\n|\\n| +#|$", found.after)
        is_plain = re.fullmatch(r"[a-z-]{6,}", value) and _IS_PASSWORD.search(name)
        is_literal = bool(is_alone and (is_plain or (name.isupper() and joint == ": ")))
        is_literal &= not is_code(value)
    return _fits(name, found, is_literal=is_literal)


def _is_set(found: Found) -> bool:
    """After an option, or in a tag."""
    if found.value.startswith(("-", "<", ">", "|")) and not found.quoted:
        return False
    if found.before.endswith("--secret ") and is_words(found.value):  # a secret's name
        return False
    return _fits(_named(found)[1], found, is_literal=True)


def _is_paired(found: Found) -> bool:
    """As the second of two strings, which may as well be a list of names."""
    if re.match(r"""\\?["']:""", found.after):  # the next key of an object
        return False
    name = _named(found)[1].rpartition(".")[2]
    return _fits(name, found, is_literal=name.isupper() and not found.value.isupper())


def _is_value(found: Found) -> bool:
    """Of `name: DB_PASSWORD` and `value: …`."""
    name = re.sub(r"\\n", " ", found.before).rpartition("alue")[0][:-1].rstrip(" \t\r\n\"',\\<>/")
    return _fits(re.split(r"[^\w.-]", name)[-1], found, is_literal=True)


def _is_spoken(found: Found) -> bool:
    """In a sentence, only what no word could be."""
    value = found.value
    if not is_credential(found) or is_code(value) or len(value) < 6 or " " in value:
        return False
    if not re.search("(?i)pass|pw", found.before):
        return is_generated(found)
    return bool(re.search(r"[A-Za-z]\W?\d|\d[A-Za-z]{2}.*\W|\w[!@#$%^&*]\w|^\d+$", value)) and (
        not re.fullmatch(r"(?i)(?:argon|sha|md|pbkdf|base|utf|aes|scram-sha)-?\d+[\w-]*\W*", value)
    )


def _is_mentioned(found: Found) -> bool:
    """Straight after the word, where counts, commits and ids stand too."""
    is_other = re.fullmatch(r"[\d\W]+[a-z]{0,2}|[\da-f]{7,12}|.*[=(].*\w.*", found.value)
    return len(found.value) >= 8 and not is_other and _is_spoken(found)


_SPOKEN = r"\b(?:password|passphrase|passcode|(?:api|access|secret|license) key|token|secret)"
RULES = (
    Rule(
        "secret",
        rf"(?i){_NAME}{_ASSIGNED}()[^\s]{{4}}",
        _is_assigned,
        rf"(?i){_CUE}{_ASSIGNED}[^\s=:]",
    ),
    Rule(
        "password",
        rf"(?i)(?:^|[\s\"'])--?[a-z.-]*{_TELLING}{GAP}()",
        _is_set,
        r"(?i)-[a-z.]*(?:pass|pw|psk|secret|token|key|credential|mnemonic)",
    ),
    Rule(
        "secret",
        rf"(?i)<[\w:.-]*{_TELLING}>([^<\n]+)</",
        _is_set,
        r"(?i)</[\w:.-]*(?:pass|pw|psk|secret|token|key|credential)",
    ),
    Rule(
        "secret",
        rf"(?:\b(?:ENV|ARG|setx?|setenv|SetEnv|config|set -\w+)(?: --\w+)*) \S*(?i:{_TELLING}) +()",
        _is_set,
        r"\b(?:ENV|ARG|setx?|[sS]et[eE]nv|config) ",
    ),
    Rule(
        "secret",
        rf"(?i)(?:\.|set_?|with_?)[a-z_]{{0,12}}{_TELLING}\((){_QUOTE}",
        _is_paired,
        rf"(?i){_CUE}\({_QUOTE}",
    ),
    Rule(
        "secret",
        rf"(?i){_TELLING}(?:{_QUOTE}[\])]?)?(?:, ?(?:default=)?| (?:\|\||\?\?|or) )(){_QUOTE}",
        _is_paired,
        rf"(?i){_CUE}(?:{_QUOTE}[\])]?)?(?:, ?(?:default=)?| (?:\|\||\?\?|or) ){_QUOTE}",
    ),
    Rule(
        "secret",
        rf"""(?i){_TELLING}["']?,?(?:\s|\\n)+["']?value["']? ?[:=] ?()""",
        _is_value,
        r"""(?i)[\s"'n]value["']? ?[:=]""",
    ),
    Rule(
        "secret",
        rf"(?i){_SPOKEN}(?: (?:for|of|on)(?: \S+){{1,4}}?)?"
        rf"(?: (?:is|was|to)(?: now)?:?|:) ()\S{{6}}",
        _is_spoken,
        rf"(?i){_SPOKEN}(?::| (?:for|of|on|is|was|to)\b)",
    ),
    Rule("secret", rf"(?i){_SPOKEN}[ \t]+()[^\s\d]*\d", _is_mentioned, rf"(?i){_SPOKEN}[ \t]"),
)
