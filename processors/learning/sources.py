"""Which steps may be learned from, and how a memory derives from them."""

from collections.abc import Sequence
from typing import get_args

from yesterlog.events.bodies.memories import MemoryKind, MemoryNoted
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft, Envelope

MOST_MEMORIES_A_STEP = 10
MODEL_TAG = "model-extracted"
# Those past a step's own are for memories that take the place of withdrawn ones.
_ORDINALS = 2 * MOST_MEMORIES_A_STEP


def is_speech(envelope: Envelope) -> bool:
    """Said by the user or to the user. A subagent's prompts and reports are neither."""
    return envelope.origin in ("user", "agent") and envelope.parent_session is None


def draft_memory(
    kind: MemoryKind,
    text: str,
    sources: Sequence[Envelope],
    ref: str | None,
    *,
    ordinal: int = 0,
    tags: tuple[str, ...] = (),
) -> Draft:
    """`ordinal` tells apart the memories of one kind that come from the same sources."""
    first, causes = sources[0], tuple(source.id for source in sources)
    return Draft(
        id=_memory_id(kind, ordinal, causes),
        body=MemoryNoted(text=text, kind=kind, tags=tags, ref=ref),
        project=first.project,
        origin=first.origin,
        at=first.at,
        branch=first.branch,
        session=first.session,
        parent_session=first.parent_session,
        seq=first.seq,
        agent=first.agent,
        author=first.author,
        causes=causes,
        privacy_tags=tuple({source.privacy for source in sources}),
    )


def is_extracted(memory: Envelope) -> bool:
    """Whether `draft_memory` made it, rather than `remember`."""
    return bool(memory.causes) and any(
        memory.id == _memory_id(kind, ordinal, memory.causes)
        for ordinal in range(_ORDINALS)
        for kind in get_args(MemoryKind)
    )


def memory_ids(kind: str, causes: Sequence[str]) -> list[str]:
    """All the ids that an extracted memory of this kind and these sources may have."""
    return [_memory_id(kind, ordinal, causes) for ordinal in range(_ORDINALS)]


def _memory_id(kind: str, ordinal: int, causes: Sequence[str]) -> str:
    return derived_id(MemoryNoted.TYPE, kind, str(ordinal), *causes)
