"""What the shared files say: a memory as Markdown, and a decision as a few lines of YAML.

A file's name ends in a digest of its bytes, so two homes that write one name write the same bytes.
"""

import re
import unicodedata
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple, cast, get_args

from yesterlog.events import markdown
from yesterlog.events.admission.privacy_tags import privacy_of
from yesterlog.events.bodies.memories import MemoryNoted, Situation
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id
from yesterlog.events.markdown import MarkdownFile
from yesterlog.events.model import Envelope, Event, Origin
from yesterlog.events.repository.globs import checked_glob
from yesterlog.events.sources.markdown.kinds import kind_of
from yesterlog.processors.relay.rules import DECISIONS, ERASED, REVERTED
from yesterlog.projections.ledger.rules import CONFLICT, MERGED, SUPERSEDED

FOLDER = ".yesterlog/memories"
DECISIONS_FOLDER = "decisions"
DATED = "memory.dated"
"""Not an event: it tells other homes the time that its author's home gave a handwritten memory."""
LABELS = ("author", "agent", "branch", "session")

_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_SLUG_CHARS = 48


class MemoryFile(NamedTuple):
    id: str | None
    """Of the memory that a home wrote to the file; None if a person wrote the file."""
    is_intact: bool
    """Whether its text, kind, tags and scope are still as that home wrote them."""
    note: MemoryNoted
    origin: Origin
    at: datetime | None
    labels: dict[str, str | None]
    sources: tuple[str, ...]

    @property
    def shown_id(self) -> str:
        """Of the memory that the file holds now. It is the same in every home."""
        if self.id and self.is_intact:
            return self.id
        return derived_id("hand-made", self.id or "", _digest(self.note), *_scope(self.note))


class DecisionFile(NamedTuple):
    id: str
    type: str
    origin: Origin = "user"
    at: datetime | None = None
    author: str | None = None
    targets: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()

    @classmethod
    def of(cls, envelope: Envelope) -> "DecisionFile":
        return cls(*(getattr(envelope, name) for name in cls._fields))

    @classmethod
    def about(cls, type: str, memory: str, at: datetime | None = None) -> "DecisionFile":
        """That a memory was forgotten or dated. One such record is enough, whoever writes it."""
        return cls(derived_id(type, memory), type, at=at, targets=(memory,))


class Written(NamedTuple):
    name: str
    content: str


def write_memory(event: Event, author: str | None, clean: Callable[[str], str]) -> Written:
    envelope, body = event.envelope, event.read(MemoryNoted)
    text = clean(body.text).replace("\r\n", "\n").replace("\r", "\n").strip()
    tags = tuple(filter(None, (" ".join(clean(tag).split()) for tag in body.tags)))
    labels = {name: getattr(envelope, name) for name in LABELS} | {"author": author}
    paths, when = tuple(map(clean, body.paths)), body.situation
    if when:
        lists = (tuple(map(clean, each)) for each in (when.commands, when.phrases))
        when = Situation(clean(when.name), *lists)
    note = MemoryNoted(text, body.kind, tags, paths=paths, situation=when)
    fields = {
        "id": envelope.id,
        "kind": body.kind,
        "tags": list(tags),
        "paths": list(paths),
        "when": when and when.name,
        "commands": list(when.commands) if when else [],
        "phrases": list(when.phrases) if when else [],
        "at": _time(envelope.at),
        "origin": envelope.origin,
        **{name: value and clean(value) for name, value in (labels | {"ref": body.ref}).items()},
        "sources": list(envelope.causes),
        "digest": _digest(note),
        "scope": "".join(_scope(note)) or None,
    }
    content = markdown.render(fields, text)
    return Written(f"{_slug(text)}-{derived_id(content)[:12]}.md", content)


def write_decision(decision: DecisionFile, writer: str = "") -> Written:
    """`writer` gives a home a name of its own, for a decision that others may make too."""
    fields = decision._asdict() | {
        "at": decision.at and _time(decision.at),
        "targets": list(decision.targets),
        "overrides": list(decision.overrides),
    }
    content = markdown.dump_fields(fields)
    word = "conflict" if decision.type == CONFLICT else decision.type.partition(".")[2]
    return Written(f"{DECISIONS_FOLDER}/{word}-{derived_id(content, writer)[:16]}.yaml", content)


def read_memory(text: str) -> MemoryFile:
    # A memory that a home wrote may itself quote conflict markers or front matter.
    try:
        if (memory := _memory(markdown.split(text))).is_intact:
            return memory
    except InvalidInput:
        pass
    return _memory(markdown.parse(text))


def read_decision(text: str) -> DecisionFile | None:
    """None for a type that a later release added."""
    markdown.refuse_conflict(text)
    document = MarkdownFile(markdown.load_fields(text), "")
    type, id = document.string("type"), document.string("id")
    if not type or not id:
        raise InvalidInput("a decision needs a `type` and an `id`")
    if type not in {*DECISIONS, REVERTED, ERASED, DATED}:
        return None
    at, targets = _checked(document.time("at")), _ids(*document.strings("targets"))
    wanted = {REVERTED: 0, MERGED: 2, SUPERSEDED: 2, CONFLICT: 2}.get(type, 1)
    if len(targets) != wanted or (at is None and type != ERASED):
        raise InvalidInput(f"{type} needs an `at`, and {wanted} ids in `targets`")
    if type in (ERASED, DATED):
        return DecisionFile.about(type, targets[0], at)
    overrides = _ids(*document.strings("overrides"))
    author = document.string("author")
    return DecisionFile(_ids(id)[0], type, _origin(document), at, author, targets, overrides)


def _memory(document: MarkdownFile) -> MemoryFile:
    if not document.text:
        raise InvalidInput("it holds no text")
    if privacy_of(document.privacy_tags()) != "open":
        raise InvalidInput("it is marked as private, and private memories are not shared")
    kind = kind_of(document.string("kind", "type")) or "fact"
    tags = tuple(" ".join(tag.split()) for tag in document.strings("tags"))
    paths, when = tuple(map(checked_glob, document.strings("paths"))), document.string("when")
    lists = (document.strings(name) for name in ("commands", "phrases"))
    situation = Situation(when, *lists) if when else None
    note = MemoryNoted(document.text, kind, tags, document.string("ref"), paths, situation)
    scope = document.string("scope") or ""
    # Other tools write an `id` too, so it is ours only beside a digest.
    digest = document.string("digest")
    id = document.string("id") if digest else None
    at = _checked(document.time("at", "date", "timestamp"))
    if id and at is None:
        raise InvalidInput("its `at` is missing")
    return MemoryFile(
        id=id and _ids(id)[0],
        is_intact=bool(id) and (digest, scope) == (_digest(note), "".join(_scope(note))),
        note=note,
        origin=_origin(document),
        at=at,
        labels={name: document.string(name) for name in LABELS},
        sources=_ids(*document.strings("sources")) if id else (),
    )


def _digest(note: MemoryNoted) -> str:
    """Blind to spacing, which editors, formatters and git all change."""
    words = unicodedata.normalize("NFC", " ".join(note.text.split()))
    tags = sorted(unicodedata.normalize("NFC", tag) for tag in note.tags)
    return derived_id(words, note.kind, *tags)[:16]


def _scope(note: MemoryNoted) -> tuple[str, ...]:
    """A digest of when it applies, if not always. Earlier releases check the other one alone."""
    when = note.situation or Situation("")
    parts = (note.paths, [when.name], when.commands, when.phrases)
    words = [" ".join(" ".join(part).split()) for part in parts]
    return (derived_id(*words)[:16],) if any(words) else ()


def _origin(document: MarkdownFile) -> Origin:
    origin = (document.string("origin") or "user").lower()
    if origin not in get_args(Origin):
        raise InvalidInput(f"`origin` must be user or agent, not {origin[:40]!r}")
    return cast(Origin, origin)


def _ids(*ids: str) -> tuple[str, ...]:
    if not all(map(_ID.fullmatch, ids)):
        raise InvalidInput("an id is 1 to 128 letters, digits or _.:-")
    return ids


def _checked(at: datetime | None) -> datetime | None:
    if at and not 1000 < at.year < 9000:
        raise InvalidInput(f"the year {at.year} is out of range")
    return at


def _time(at: datetime) -> str:
    return at.isoformat().replace("+00:00", "Z")


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text[:200]).encode("ascii", "ignore").decode()
    slug = "-".join(re.findall(r"[a-z0-9]+", plain.lower()))
    return (slug[:_SLUG_CHARS].rpartition("-")[0] if len(slug) > _SLUG_CHARS else slug) or "memory"
