"""Finds the blocks that tools keep inside a rules file. They are not the user's rules."""

import re

_TAG = re.compile(r"<(?P<end>/)?(?P<name>[A-Za-z][\w:.-]*)(?:\s[^<>]*)?>")
_COMMENT = re.compile(r"<!--(.*)-->")
_EDGE = re.compile(r"(?i)(?<![a-z])(?:(?P<end>end)|begin|start)(?![a-z])|^\s*(?P<slash>/)")
_FENCE = re.compile(r"```|~~~")
_NOTICE = re.compile(
    r"(?i)\b(?:auto-?)?generated\b|\bmanaged\b|\boverwritten\b|\bdo(?: not|n't) (?:edit|modify)"
)
_SAYS_GENERATED = re.compile(
    r"(?i)\W*(?:this \w+ (?:is|was) )?(?:auto(?:matically)?\W?)?(?:generated|managed)"
    r" (?:by|automatically|from)\b"
)
# People mark sections too, with words like these. A tool puts its own name in.
_PLAIN = frozenset(
    """additions agent and api architecture backend block build code coding commands common context
    conventions core critical custom database do extremely format frontend general git guide
    guidelines hard here important instructions local manual must my never not notes of our output
    overview personal practices best preferences project reminder requirements review rule rules
    section security stack standards style team tech test testing tests use user workflow
    markdownlint prettier ignore""".split()  # noqa: SIM905
)
_LONGEST_MARKER = 500


def without_generated(text: str) -> str:
    """The text, less each block between a tool's opening and closing markers."""
    kept: list[str] = []
    opened: dict[str, tuple[int, bool]] = {}
    in_code, last_notice = False, -1
    for line in text.split("\n"):
        marker = line.strip()
        in_code ^= bool(_FENCE.match(marker))
        kept.append(line)
        if in_code or len(marker) > _LONGEST_MARKER:
            continue
        if _SAYS_GENERATED.match(marker) or (_COMMENT.match(marker) and _NOTICE.search(marker)):
            last_notice = len(kept) - 1
        if (edge := _edge(marker)) is None:
            continue
        name, closes, names_a_tool = edge
        if not closes:
            opened.pop(name, None)
            opened[name] = (len(kept) - 1, names_a_tool)
            continue
        # A closing comment need not repeat the name.
        name = name or next((n for n in reversed(opened) if not n.startswith("<")), "")
        if name in opened:
            start, names_a_tool = opened.pop(name)
            if names_a_tool or last_notice >= start:
                kept[start:], last_notice = [""], -1
                while opened and next(reversed(opened.values()))[0] > start:
                    opened.popitem()
    return "\n".join(kept)


def _edge(line: str) -> tuple[str, bool, bool] | None:
    """A marker's name, whether it closes a block, and whether the name is a tool's."""
    if tag := _TAG.fullmatch(line):
        name = tag["name"].lower()
        return f"<{name}", bool(tag["end"]), "-" in name and not _PLAIN.issuperset(_words(name))
    if not (comment := _COMMENT.fullmatch(line)):
        return None
    said, edge = comment[1], _EDGE.search(comment[1])
    is_noted = bool(_NOTICE.search(said))
    if not edge and not is_noted and len(said.split()) > 1:
        return None
    words = _words(_NOTICE.sub(" ", _EDGE.sub(" ", said)))
    own = [word for word in words if word not in _PLAIN and word not in ("auto", "by", "content")]
    closes = bool(edge and (edge["end"] or edge["slash"]))
    return own[0] if own else "", closes, is_noted or bool(own)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())
