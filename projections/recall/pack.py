"""Fits hits into a token budget. A text that is too long is cut down to the part that matched."""

from collections.abc import Mapping
from functools import cache, partial

from yesterlog.projections.lexical.documents import Document
from yesterlog.projections.lexical.terms import index_text

BYTES_PER_TOKEN = 4
TOKENS_PER_HIT = 400
"""With no budget, each hit may take this many."""

_SMALLEST_EXCERPT = 120
_BLOCKS_SHOWN = 4
_OVERLAP = 40
_CLOSE_SHARE = 0.3
_GLANCE = 280
_GAP = "…"


def shares(sizes: list[int], budget: int | None) -> list[int]:
    """The bytes that each text may take. Short ones stay whole, and long ones share the rest.

    When not all fit at a readable size, the last ones get no share.
    """
    if budget is None:
        return [TOKENS_PER_HIT * BYTES_PER_TOKEN] * len(sizes)
    tokens = [-(-size // BYTES_PER_TOKEN) or 1 for size in sizes]
    count, needed = 0, 0
    for size in tokens:
        needed += min(size, _SMALLEST_EXCERPT // BYTES_PER_TOKEN)
        if count and needed > budget:
            break
        count += 1
    allowed = [0] * count
    for done, index in enumerate(sorted(range(count), key=tokens.__getitem__)):
        allowed[index] = min(tokens[index], budget // (count - done))
        budget -= allowed[index]
    return [share * BYTES_PER_TOKEN for share in allowed]


def shown_text(document: Document, weights: Mapping[str, float]) -> str:
    """A tool step shows its call as well if that holds a match which the output does not."""
    if document.tool is None:
        return document.text
    call = document.call()
    files = [file for file in document.tool.files if file not in call]
    call = " ".join([call, *files])
    in_call = _held(call, weights)
    if not document.text.strip() or (in_call and in_call - _held(document.text, weights)):
        return f"{call}\n{document.text}".strip()
    return document.text


def excerpt(text: str, size: int, weights: Mapping[str, float], close: range = range(0)) -> str:
    """At most `size` bytes of the text, from its `best_start`."""
    if len(text.encode()) <= size:
        return text
    room = size - 2 * len(_GAP.encode())
    start = best_start(text, room, weights, close)
    piece = text[start:].encode()[: max(room, 0)].decode(errors="ignore")
    end = start + len(piece)
    if end < len(text):
        piece = text[start : _word_start(text, end)].rstrip() or piece
    return f"{_GAP * (start > 0)}{piece}{_GAP * (end < len(text))}" if room > 0 else _GAP


def match_start(shown: str, whole: str, weights: Mapping[str, float], close: range) -> int:
    """Where in an excerpt a reader with room for a few lines should begin."""
    if len(shown.encode()) <= _GLANCE:
        return 0
    skipped = max(whole.find(shown.strip(_GAP)), 0)
    return best_start(shown, _GLANCE, weights, range(close.start - skipped, close.stop - skipped))


def best_start(text: str, size: int, weights: Mapping[str, float], close: range) -> int:
    """Where the `size` bytes begin that hold the most weight of terms.

    The characters that are `close` to the query in meaning count as some of that weight.
    """
    width = max(size * len(text) // len(text.encode()) // _BLOCKS_SHOWN, 8)
    starts = range(0, len(text) if weights else 1, width)
    held = [_held(text[start : start + width + min(width, _OVERLAP)], weights) for start in starts]
    bonus = _CLOSE_SHARE * sum(weights.values()) / (min(width * _BLOCKS_SHOWN, len(close)) or 1)

    weigh = cache(partial(_weight, weights=weights))

    def worth(first: int) -> tuple[float, float]:
        # The last block is left out: its overlap, and some of its text, may not be shown.
        stretch = frozenset().union(*held[first : first + _BLOCKS_SHOWN - 1])
        middle = held[min(first + 1, len(held) - 1)]
        end = starts[first] + width * _BLOCKS_SHOWN
        meant = len(range(max(starts[first], close.start), min(end, close.stop)))
        return weigh(stretch) + bonus * meant, weigh(middle)

    return _word_start(text, starts[max(range(len(held)), key=worth)])


def _held(text: str, weights: Mapping[str, float]) -> frozenset[str]:
    indexed = index_text(text)
    phrases = [term for term in weights if " " in term and term in indexed]
    return frozenset(weights.keys() & indexed.split()).union(phrases)


def _weight(terms: frozenset[str], weights: Mapping[str, float]) -> float:
    return sum(sorted(weights[term] for term in terms))


def _word_start(text: str, place: int) -> int:
    near = max(place - 20, 0)
    space = max(text.rfind(" ", near, place), text.rfind("\n", near, place))
    return space + 1 if space >= 0 else place
