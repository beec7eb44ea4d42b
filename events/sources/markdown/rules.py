"""Cuts a Markdown text into rules, each of which can be read without the rest."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from yesterlog.events.sources.markdown.generated import without_generated

_PARSER = MarkdownIt("commonmark", {"maxNesting": 40}).enable("table").disable("inline")
_CODE = ("fence", "code_block")
_LISTS = ("bullet_list", "ordered_list")
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
_TYPED_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪▫‣⁃●○■∙][ \t\xa0]*|[·–—][ \t\xa0]+)", re.MULTILINE)
_HARD_SPACE = re.compile(r"^([ \t]*(?:#{1,6}|[-*+]|\d+[.)]))\xa0", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LEANS_BACK = re.compile(r"[*_]*(?:Why|How to apply|Reason|Because|Otherwise|Example)[*_]*[:,]")
_BOLD_LINE = re.compile(r"\*\*([^*.\n]{1,60})\*\*")
# An include, a picture, a line of an index or a table of contents, or the client's boilerplate.
_NO_RULE = re.compile(
    r"(?:@\S+\s*)+|(?:\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?\s*)+"
    r"|\[[^\]]*\]\((?:#[^)]*|[^):]*\.md)\)(?P<hook>\s*[—–:-].*)?"
    r"|This file provides guidance to [^\n]*",
    re.DOTALL,
)
_FENCED = re.compile(r"(^[ \t]*```.*?^[ \t]*```)", re.MULTILINE | re.DOTALL)
_ORDERS = re.compile(
    r"(?i)^\W*(?:(?:important|rule|warning|note|critical|\d+)\W+)*"
    r"(?:always|never|do not|don['’]t|avoid|prefer|no|only use)\s"
    r"|^(?!(?:what|why|how|when|things|files|rules)\b)\w.*\s(?:must|should|always|never)\s\S"
)
_INTRODUCES = re.compile(r"(?i)(?:[:?]|\b(?:do|this|these|following|list|rules|first))\W*$")
# With nothing under it, a heading that reads as a sentence was written to be one.
_SENTENCE = re.compile(
    r"(?i)^\W*(?:use|run|keep|write|add|put|follow|make|ensure|ask|check|update|store|commit|we)\s"
    r"|^(?!(?:what|why|how|where|who)\b)\w.*\s(?:is|are|needs?|goes|go|lives?|uses?)\s\S|[.!]$"
)
# A list whose items are this short is one enumeration, not several rules.
_WORDS_IN_A_NAME = 2


class Rule(NamedTuple):
    headings: tuple[str, ...]
    text: str


def tidied(text: str) -> str:
    """Without what tools generated, and with Markdown's bullets for a word processor's."""
    parts = _FENCED.split(without_generated(text))
    parts[::2] = [_TYPED_BULLET.sub(r"\1- ", _HARD_SPACE.sub(r"\1 ", part)) for part in parts[::2]]
    return "".join(parts)


def split_rules(text: str, *, is_index: bool = False) -> list[Rule]:
    """In an index, a link to another file says nothing of its own, whatever follows it."""
    lines = text.split("\n")
    blocks = Node(_PARSER.parse(text)).children
    # A lone first-level heading is the file's title, and says nothing about a subsection.
    has_title = sum(block.type == "heading" and block.tag == "h1" for block in blocks) == 1
    rules = []
    sections = list(_sections(blocks))
    for (headings, section), (following, _) in pairwise([*sections, ({}, [])]):
        names = [name for level, name in headings.items() if level > 1 or not has_title]
        if headings:
            *above, (level, own) = headings.items()
            if _is_rule(own, is_empty=not section and max(following, default=0) <= level):
                rules.append(Rule(tuple(names[:-1] or (name for _, name in above)), own))
        for rule in _rules(section, lines):
            empty = _NO_RULE.fullmatch(rule)
            if re.search(r"\w", rule) and not (empty and (is_index or not empty["hook"])):
                rules.append(Rule(tuple(names or headings.values()), rule))
    return rules


def _is_rule(heading: str, *, is_empty: bool) -> bool:
    words = len(heading.split())
    if words < 2 or heading.endswith("?") or (not is_empty and _INTRODUCES.search(heading)):
        return False
    if _ORDERS.search(heading):
        return words > 2 or not _INTRODUCES.search(heading)
    return is_empty and words > 2 and bool(_SENTENCE.search(heading))


def _sections(blocks: Sequence[Node]) -> Iterator[tuple[dict[int, str], list[Node]]]:
    headings: dict[int, str] = {}
    section: list[Node] = []
    for block in blocks:
        bold = _BOLD_LINE.fullmatch(_inline(block)) if block.type == "paragraph" else None
        if bold and len(bold[1].split()) > 3:
            bold = None
        if block.type != "heading" and (not bold or _LEANS_BACK.match(bold[0])):
            section.append(block)
            continue
        yield headings, section
        level, name = (7, bold[1]) if bold else (int(block.tag[1]), _inline(block))
        outer = {above: text for above, text in headings.items() if above < level}
        headings, section = outer | {level: name.strip("*_: ")}, []
    yield headings, section


def _rules(section: Sequence[Node], lines: Sequence[str]) -> list[str]:
    rules: list[str] = []
    for block in section:
        source = _source(block, lines)
        leads = bool(rules) and rules[-1].rstrip("*_").endswith(":")
        if block.type in (*_LISTS, "table"):
            lead = rules.pop() if leads else ""
            rules += _listed(block, lines, lead)
        elif rules and (block.type in _CODE or leads or _LEANS_BACK.match(source)):
            rules[-1] += f"\n{source}"
        elif block.type != "hr" and source:
            rules.append(source)
    return rules


def _listed(block: Node, lines: Sequence[str], lead: str) -> list[str]:
    if block.type == "table":
        items = list(_rows(block))
    else:
        items = [_item(item, lines) for item in block.children]
    are_names = all(len(item.split()) <= _WORDS_IN_A_NAME for item in items)
    # Steps that a sentence brings in are a procedure, whose order matters.
    if (are_names and len(items) > 1 and (lead or not any("](" in item for item in items))) or (
        lead and block.type == "ordered_list"
    ):
        return [f"{lead}\n{_source(block, lines)}".strip()]
    return [f"{lead} {item}".strip() for item in items if item]


def _rows(table: Node) -> Iterator[str]:
    header, *rows = (
        [_inline(cell) for cell in row.children] for part in table.children for row in part.children
    )
    for row in rows:
        cells = zip(header, row, strict=False)
        yield "; ".join(f"{name}: {value}".lstrip(": ") for name, value in cells if value)


def _item(item: Node, lines: Sequence[str]) -> str:
    if not item.children:
        return ""
    first, *rest = item.children
    start = _source(first, lines)
    parts = [start if first.type == "paragraph" else _BULLET.sub("", start, count=1)]
    return "\n".join([*parts, *(_source(child, lines) for child in rest)]).strip()


def _source(block: Node, lines: Sequence[str]) -> str:
    if block.type == "paragraph":
        # How a paragraph is wrapped is no part of what it says.
        text = _inline(block)
        return " ".join((text if "`" in text else _COMMENT.sub("", text)).split())
    start, end = block.map or (0, 0)
    text = textwrap.dedent("\n".join(line.rstrip() for line in lines[start:end]))
    if block.type == "html_block":
        text = re.sub(r"</?(?:details|summary|div|p|br|img|a)\b[^<>]*>", "", _COMMENT.sub("", text))
    return text.strip()


def _inline(block: Node) -> str:
    return block.children[0].content.strip() if block.children else ""
