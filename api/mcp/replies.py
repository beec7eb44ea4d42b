"""What the default tools say: their scope first, then recorded text as quoted data."""

from collections.abc import Sequence

import msgspec

from yesterlog.api.mcp.calls import ToolCall, ToolReply
from yesterlog.events.amendments import ABANDONED
from yesterlog.events.errors import NotFound
from yesterlog.processors.delivery import items as choosing
from yesterlog.processors.delivery import render, stale
from yesterlog.processors.delivery.context import Item
from yesterlog.processors.learning.episodes.episode import Episode
from yesterlog.projections.episodic.entries import Entry
from yesterlog.projections.recall.results import Hit, from_match

ROOM_BYTES = render.MAX_BYTES - 500
"""What is left for items, after the block's own lines."""
_TOOL_INPUT_CHARS = 2000
_PART_CHARS = 400


def scope(project: str, *details: str, private: bool | None = None) -> str:
    privacy = {True: "private events included", False: "private events hidden", None: ""}[private]
    parts = [f"project {project}" if project else "personal memories", *details, privacy]
    return render.inert(" ".join(f"Scope: {'; '.join(filter(None, parts))}.".split()))


def plain(*lines: str) -> ToolReply:
    return ToolReply("\n".join(filter(None, lines)))


def failure(message: str) -> ToolReply:
    return ToolReply(f"Error: {render.inert(message)}", failed=True)


def quoted(
    call: ToolCall,
    scope: str,
    items: Sequence[Item],
    *notes: str,
    query: str | None = None,
    project: str = "",
) -> ToolReply:
    """Also records the delivery."""
    block, shown = render.pack(items, render.MAX_BYTES)
    left_out = len(items) - len(shown)
    more = f"{left_out} more did not fit; ask for fewer at a time." if left_out else ""
    reply = plain(scope, block, more, *map(render.inert, notes))
    call.deliver(reply.text, shown, query=query, project=project)
    return reply


def hit_item(hit: Hit, chars: int) -> Item:
    item = choosing.hit_item(hit, "best matches first")
    labels = [*item.labels, *(["failed"] if hit.failed else []), *stale.warnings(hit.stale)]
    if ABANDONED in hit.tags:
        labels.append(ABANDONED)
    if hit.session:
        labels.append(f"session {hit.session}")
    if hit.superseded_by:
        labels.append(f"outdated, see {hit.superseded_by[:10]}")
    text = "\n".join(filter(None, (hit.tool and shorten(hit.tool, chars // 2), from_match(hit))))
    return msgspec.structs.replace(
        item,
        text=shorten(text, 2 * chars if hit.kind == "memory" else chars),
        kind="tool call" if hit.role == "tool" else item.kind,
        labels=tuple(labels),
    )


def entry_item(call: ToolCall, entry: Entry, reason: str) -> Item:
    """In full."""
    item = choosing.entry_item(entry, reason)
    labels = [*item.labels, *([entry.tool.outcome] if entry.tool and not entry.tool.ok else [])]
    if ABANDONED in entry.tags:
        labels.append(ABANDONED)
    if entry.kind == "memory":
        labels = _standing(call, entry)
    kind = "tool call" if entry.tool else item.kind if entry.kind == "step" else entry.kind
    return msgspec.structs.replace(item, text=full_text(entry), kind=kind, labels=tuple(labels))


def episode_item(episode: Episode) -> Item:
    """It cites every step that it quotes, so that erasing one reaches the delivery."""
    return Item(
        id=episode.id,
        text="\n".join(f"{label}: {shorten(text, _PART_CHARS)}" for label, text in episode.parts()),
        at=episode.first_at,
        origin="yesterlog",
        kind="episode",
        reason="episodes, the latest first",
        labels=(episode.ending,),
        sources=episode.sources,
    )


def full_text(entry: Entry) -> str:
    if entry.kind == "session.summarized":
        parts = msgspec.json.decode(entry.text).items()
        return "\n".join(f"{name}: {as_text(part)}" for name, part in parts if part)
    if entry.kind == "erased":
        raise NotFound(f"{entry.id[:10]} was erased")
    if entry.kind not in ("step", "checkpoint", "memory"):
        raise NotFound(f"{entry.id[:10]} is no step or memory, but an event of type {entry.kind}")
    heading = entry.title
    if entry.tool:
        given = shorten(as_text(entry.tool.input or ""), _TOOL_INPUT_CHARS)
        heading = f"{entry.tool.name} {given}"
    return "\n".join(filter(None, (heading, entry.text)))


def fitted(item: Item, room: int) -> Item:
    """The item with as much of the start of its text as takes `room` bytes once it is quoted."""
    while (size := len(render.quote(item).encode())) > room and item.text:
        keep = min(len(item.text) * room // size, len(item.text) - 1)
        item = msgspec.structs.replace(item, text=item.text[:keep])
    return item


def shorten(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[:chars].rstrip()} […]"


def _standing(call: ToolCall, entry: Entry) -> list[str]:
    memory = call.memory.history(entry.id, include_private=True).memory
    branch = [f"on branch {memory.side_branch}"] if memory.side_branch else []
    if successor := memory.superseded_by or memory.merged_into:
        return [*branch, f"{memory.status}, see {successor[:10]}"]
    return [*branch, "pinned" if memory.pinned else memory.status, *stale.warnings(memory.stale)]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
