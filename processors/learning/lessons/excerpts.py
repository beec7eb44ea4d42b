"""The part of a recorded text that is worth a model's tokens, as one line."""

import re

_CHARS_READ = 12_000
_DECORATION = re.compile(
    r"```.*?(?:```|\Z)|^\s*\|.*?$|`?★[^\n]*|`?[─━]+`?|^-{3,}|^[#>\s]+|\*\*",
    re.DOTALL | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_NAMES_A_CAUSE = re.compile(
    r"root cause|turn(?:s|ed) out|(?:issue|problem|cause|reason|culprit|bug)(?: is| was|:)"
    r"|found (?:it|the)|caused by|根本原因|原因是|問題[是在]|问题[是在]",
    re.IGNORECASE,
)
_GIVES_A_REASON = re.compile(
    r"\b(?:because|otherwise|instead of|rather than|silently|must|requires?|only works?|so that"
    r"|(?:does|do|can|wo)(?:n't| ?not|'t))\b|因為|因为|否則|否则|必須|必须",
    re.IGNORECASE,
)


def clip(text: str, most: int, *, head: float = 0.7) -> str:
    """One line of about `most` bytes: the start and the end, where requests usually stand."""
    data = " ".join(text.split()).encode()
    if len(data) <= most:
        return data.decode()
    start = int(most * head)
    return f"{data[:start].decode(errors='ignore')}…{data[start - most :].decode(errors='ignore')}"


def last_words(message: str, most: int) -> str:
    return clip(_DECORATION.sub("", message[-_CHARS_READ:]), most, head=0)


def explanation_strength(message: str) -> float:
    """From 0 to 2: how plainly an agent's message says why something is so."""
    text = message[:_CHARS_READ]
    return 2 if _NAMES_A_CAUSE.search(text) else min(len(_GIVES_A_REASON.findall(text)), 3) / 2


def explanation(message: str, most: int) -> str:
    """The sentences that explain most, in order, with "…" for what is left out."""
    sentences = list(
        filter(str.strip, _SENTENCE_END.split(_DECORATION.sub("", message[:_CHARS_READ])))
    )
    causes = [bool(_NAMES_A_CAUSE.search(sentence)) for sentence in sentences]

    def worth(index: int) -> tuple[int, int]:
        follows_a_cause = any(causes[max(index - 2, 0) : index + 1])
        return -2 * follows_a_cause - bool(_GIVES_A_REASON.search(sentences[index])), index

    kept, room = set(), most
    for index in sorted(range(len(sentences)), key=worth):
        if room <= 40:
            break
        kept.add(index)
        room -= len(sentences[index].encode())
    parts = ("… " * (i > 0 and i - 1 not in kept) + sentences[i] for i in sorted(kept))
    return clip(" ".join(parts), most + most // 4)
