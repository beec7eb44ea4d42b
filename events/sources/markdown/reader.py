"""Memories from Markdown: AGENTS.md and its kin, Claude Code's memory folder, Cookbook Memory."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from yesterlog.events.admission.admit import drop_private_spans
from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.errors import InvalidInput
from yesterlog.events.ids import derived_id
from yesterlog.events.model import PERSONAL, Draft, Origin
from yesterlog.events.repository import git, git_files
from yesterlog.events.sources.markdown import claude_memory, rule_folders
from yesterlog.events.sources.markdown.drafts import RuleDraft, in_context, note_id
from yesterlog.events.sources.markdown.kinds import guess_kind, kind_of
from yesterlog.events.sources.reader import FileReader, Part

if TYPE_CHECKING:
    from yesterlog.events.markdown import MarkdownFile
    from yesterlog.events.sources.markdown.rules import Rule

# Raise this when the reader gets more out of a file: files are then read again.
_VERSION = "2"
_ENDINGS = (".md", ".markdown", ".mdc")
_INSTRUCTIONS = re.compile(
    r"(?:agents?|claude|gemini|copilot-instructions)(\.local|\.override)?\.md", re.IGNORECASE
)
_FOR_PEOPLE = ("readme", "changelog", "license")
_DATES = ("timestamp", "at", "modified", "updated", "date", "created")
_PRIVATE_TAG = re.compile(r"`</?private>`", re.IGNORECASE)


class MarkdownReader(FileReader):
    NAME = "Markdown (AGENTS.md, CLAUDE.md, memory folders)"

    @staticmethod
    def recognises(path: Path, head: bytes) -> bool:
        is_known = _INSTRUCTIONS.fullmatch(path.name) or claude_memory.holds(path)
        is_rules = rule_folders.holding(path) and path.stem.lower() not in _FOR_PEOPLE
        return _is_markdown(path, head) and bool(is_known or is_rules or _is_cookbook(path, head))

    @staticmethod
    def accepts(path: Path, head: bytes) -> bool:
        return _is_markdown(path, head) and path.stem.lower() not in _FOR_PEOPLE

    def parts(self, session: str | None) -> Iterator[Part]:
        from yesterlog.events import markdown

        assert self.source.path is not None
        self._path = path = self.source.path
        with path.open("rb") as file:
            text = markdown.decode(file.read(markdown.MAX_FILE_BYTES + 1))
        document = markdown.parse(text, lenient=True)
        if isinstance(nested := document.fields.get("metadata"), dict):
            document = document._replace(fields={**nested, **document.fields})
        project = self._project(document)
        read = self._cookbook if _is_cookbook(path, self.source.head) else self._rules
        yield Part(project, derived_id(_VERSION, text), lambda: list(read(document, project)))

    def _cookbook(self, document: "MarkdownFile", project: str) -> Iterator[Draft]:
        kind = document.string("type") or ""
        text = document.text or document.string("description", "title")
        # A contradiction is that tool's note about two memories, and not a memory.
        if text and kind.lower() != "contradiction":
            ref = document.string("x_item_id", "resource") or self._path.stem
            note = MemoryNoted(text, kind_of(kind) or "fact", document.strings("tags"), ref)
            session = document.string("x_session_id")
            yield self._draft(
                document, note, project, "agent", self._time(document), session=session
            )

    def _rules(self, document: "MarkdownFile", project: str) -> Iterator[Draft]:
        from yesterlog.events.sources.markdown.rules import Rule, split_rules, tidied

        # Before the text is cut, since a span may cover several rules.
        text = drop_private_spans(_PRIVATE_TAG.sub(_as_mention, document.text))
        is_index, tidy = self._path.name == claude_memory.INDEX, tidied(text)
        rules = split_rules(tidy, is_index=is_index)
        if not text and (description := document.string("description")):
            rules = [Rule((), description)]
        # Homes hold what the untidied text gave, under ids that must not change.
        untidied = split_rules(text, is_index=is_index) if tidy != text else []
        drafts = self._rule_drafts(document, project, [*rules, *untidied])
        drafts, former = drafts[: len(rules)], drafts[len(rules) :]
        ids = frozenset(draft.id for draft in drafts)
        unclaimed = defaultdict(list)
        for draft in reversed(former):
            if draft.id not in ids:
                unclaimed[draft.rule].append(draft)
        for draft in drafts:
            same = unclaimed[draft.rule].pop() if unclaimed[draft.rule] else draft
            yield replace(draft, former_id=same.id, in_file=ids)
        for misread in unclaimed.values():
            yield from (replace(draft, misread=True) for draft in misread)

    def _rule_drafts(
        self, document: "MarkdownFile", project: str, rules: "list[Rule]"
    ) -> list[RuleDraft]:
        origin: Origin = "agent" if claude_memory.holds(self._path) else "user"
        at, tags, name = self._time(document), document.strings("tags"), self._path.name
        kind, title = kind_of(document.string("kind", "type")), document.string("name", "title")
        place, paths, drafts = self._place(), rule_folders.globs(document, self._path), []
        client = rule_folders.holding(self._path)
        ref = self._path.relative_to(client.parent).as_posix() if client else name
        for number, rule in enumerate(rules):
            headings = [name for name in rule.headings if not _is_title(name)]
            context = " > ".join(filter(None, [place, *(headings or [title or ""])]))
            said = in_context(rule.text, context)
            note = MemoryNoted(said, kind or guess_kind(context, rule.text), tags, ref, paths)
            draft = self._draft(document, note, project, origin, at, seq=number)
            key = note_id(project, f"{place}{name} {rule.text}", is_local=self._is_local)
            drafts.append(
                RuleDraft(
                    **asdict(draft),
                    rule=rule.text,
                    place=place,
                    is_local=self._is_local,
                    key=key,
                    former_id=draft.id,
                )
            )
        return drafts

    def _draft(
        self,
        document: "MarkdownFile",
        note: MemoryNoted,
        project: str,
        origin: Origin,
        at: datetime,
        *,
        session: str | None = None,
        seq: int = 0,
    ) -> Draft:
        privacy = ("private",) if self._is_local else ()
        return Draft(
            id=note_id(project, note.text, is_local=self._is_local),
            body=note,
            project=project,
            origin=origin,
            at=at,
            session=session,
            seq=seq,
            privacy_tags=(*privacy, *document.privacy_tags()),
        )

    @property
    def _is_local(self) -> bool:
        """Such a file is kept out of git."""
        name = _INSTRUCTIONS.fullmatch(self._path.name)
        return bool(name and name[1])

    def _project(self, document: "MarkdownFile") -> str:
        source, folder = self.source, self._path.parent
        is_claudes = claude_memory.holds(self._path)
        if is_claudes and document.string("type") == "user":
            return PERSONAL
        if source.project_is_forced:
            return source.project()
        owner = rule_folders.holding(self._path) or folder
        if owner in self.source.rules_folders or folder == (Path.home() / ".gemini").resolve():
            return PERSONAL
        if is_claudes and claude_memory.has_slug(folder):
            if found := claude_memory.project_folder(folder):
                return source.project(found)
            # Of many projects' folders, this one is unlikely to be the current project's.
            if source.top in folder.parent.parents:
                raise InvalidInput("its project's folder is not known; import it with --project")
            return source.project()
        return source.project(str(folder) if git.find_checkout(folder) else None)

    def _place(self) -> str:
        """Instructions in a subfolder hold only there."""
        folder = self._path.parent
        checkout = git.find_checkout(folder) if _INSTRUCTIONS.fullmatch(self._path.name) else None
        if not checkout or folder == checkout.top or folder.name.startswith("."):
            return ""
        return f"{folder.relative_to(checkout.top).as_posix()}/"

    def _time(self, document: "MarkdownFile") -> datetime:
        if stated := document.time(*_DATES):
            return stated
        commit = git_files.last_commit(self._path)
        return min(commit.at if commit else self.source.modified, self.source.now)


def _as_mention(tag: re.Match[str]) -> str:
    """The tag in backticks is spoken of, and opens no span."""
    return tag[0].replace("<", "&lt;")


def _is_title(heading: str) -> bool:
    return heading.lower().removesuffix(".md") in ("agents", "claude", "gemini", "memory")


def _is_markdown(path: Path, head: bytes) -> bool:
    """Shared memories are left to `share`, which keeps their ids."""
    is_shared = "/.yesterlog/memories/" in path.as_posix()
    return path.suffix.lower() in _ENDINGS and not head.startswith(b'{"') and not is_shared


def _is_cookbook(path: Path, head: bytes) -> bool:
    if head.lstrip().startswith(b"---") and re.search(rb"[\r\n]x_item_id:", head):
        return True
    return ".cookbook-memory" in path.parts and path.stem.lower() not in ("index", "log", "readme")
