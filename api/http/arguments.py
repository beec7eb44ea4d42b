"""What each route accepts. A field has the name and the meaning of the facade's argument."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from yesterlog.events.bodies.memories import MemoryKind
from yesterlog.events.limits import MAX_LABEL_CHARS
from yesterlog.events.model import AwareTime, Origin

Name = Annotated[str, Meta(min_length=1, max_length=MAX_LABEL_CHARS)]
Text = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=1, le=10_000)]
Offset = Annotated[int, Meta(ge=0, le=2**31)]
Tokens = Annotated[int, Meta(ge=1, le=10_000_000)]
Folder = Annotated[str, Meta(pattern=r"^/[^\x00]*$", max_length=1024)]
Bound = Annotated[
    str,
    Meta(
        description="RFC 3339, an age such as `2h`, or a date: that whole day, server's time.",
        examples=["2026-03-02T09:30:00Z", "2026-03-02"],
    ),
]
Speaker = Literal["user", "agent", "tool"]
Kind = Literal["memory", "step", "user", "assistant", "tool", "checkpoint"]
NativeStep = Annotated[
    dict[str, Any],
    Meta(
        description="`role` and `text`; optionally `project`, `session`, `at`, `ref`, `agent`,"
        " `author`, `tool`, `tags` and `privacy_tags`.",
        examples=[{"role": "user", "text": "We pin httpx.", "project": "shop", "session": "s1"}],
    ),
]


class Arguments(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class InProject(Arguments, frozen=True, kw_only=True):
    """Give a project's name, or a folder of it on the server's machine."""

    project: Name | None = None
    folder: Folder | None = None


class LinkProjects(InProject, frozen=True, kw_only=True):
    other: Name


class UnlinkProject(InProject, frozen=True, kw_only=True):
    other: Name | None = None


class ById(Arguments, frozen=True, kw_only=True):
    id: Name


class Show(ById, frozen=True, kw_only=True):
    include_private: bool = False


class Timeline(Show, frozen=True, kw_only=True):
    before: Offset = 5
    after: Offset = 5


class RecordSteps(InProject, frozen=True, kw_only=True):
    steps: list[NativeStep]


class Filtered(InProject, frozen=True, kw_only=True):
    all_projects: bool = False
    include_private: bool = False
    as_of: Bound | None = None
    known_at: Bound | None = None
    now: AwareTime | None = None
    since: Bound | None = None
    until: Bound | None = None
    session: Name | None = None
    agent: Name | None = None
    author: Name | None = None
    branch: Name | None = None
    kinds: list[Kind] | None = None
    tags: list[Name] | None = None


class Search(Filtered, frozen=True, kw_only=True):
    query: str
    k: Count = 10
    by: Literal["step", "session"] = "step"
    budget: Tokens | None = None
    explain: bool = False


class CountMatches(Filtered, frozen=True, kw_only=True):
    query: str | None = None
    limit: Count = 20


class AskWhy(InProject, frozen=True, kw_only=True):
    target: Name
    checkout: Folder | None = None
    code: str | None = None
    limit: Count = 10
    include_private: bool = False


class Remember(InProject, frozen=True, kw_only=True):
    text: Text
    at: AwareTime | None = None
    kind: MemoryKind = "fact"
    tags: tuple[Name, ...] = ()
    privacy_tags: tuple[Name, ...] = ()
    personal: bool = False
    origin: Speaker = "user"
    session: Name | None = None
    agent: Name | None = None
    author: Name | None = None
    ref: Name | None = None
    sources: tuple[Name, ...] = ()
    paths: tuple[Name, ...] = ()


class LearnReply(Arguments, frozen=True, kw_only=True):
    batch: Name
    reply: str
    model: Name | None = None


class ListSuggestions(InProject, frozen=True, kw_only=True):
    limit: Count | None = None
    offset: Offset = 0


class ByIds(Arguments, frozen=True, kw_only=True):
    ids: Annotated[list[Name], Meta(min_length=1, max_length=10_000)]


class Promote(ByIds, frozen=True, kw_only=True):
    folder: Folder
    client: Name | None = None
    dry_run: bool = False


class ListMemories(InProject, frozen=True, kw_only=True):
    all: bool = False
    as_of: Bound | None = None
    known_at: Bound | None = None
    include_private: bool = False


class GetMemoryPage(ListMemories, frozen=True, kw_only=True):
    limit: Count = 50
    offset: Offset = 0
    match: str = ""
    kind: MemoryKind | None = None
    origin: Origin | None = None
    path: Annotated[str, Meta(max_length=MAX_LABEL_CHARS)] = ""
    stale: bool = False
    never_delivered: bool = False


class Correct(ById, frozen=True, kw_only=True):
    text: Text
    origin: Speaker = "user"


class ListSessions(InProject, frozen=True, kw_only=True):
    limit: Count = 50
    offset: Offset = 0
    all_projects: bool = False
    include_private: bool = False


class Audit(Arguments, frozen=True, kw_only=True):
    session: Name
    include_private: bool = False


class Thread(InProject, frozen=True, kw_only=True):
    session: Name
    limit: Count = 1000
    offset: Offset = 0
    include_private: bool = False


class ListEpisodes(InProject, frozen=True, kw_only=True):
    session: Name
    include_private: bool = False


class GetSessionPage(InProject, frozen=True, kw_only=True):
    session: Name
    limit: Count = 50
    offset: Offset = 0
    around: Name | None = None
    include_private: bool = False
    match: str = ""
    only: Literal["prompts", "failures", "changes"] | None = None


class Resume(InProject, frozen=True, kw_only=True):
    session: Name | None = None
    budget: Tokens = 1500


class Dream(InProject, frozen=True, kw_only=True):
    dry_run: bool = False
    now: AwareTime | None = None


class ListRuns(InProject, frozen=True, kw_only=True):
    held: bool = False
    limit: Count = 20
    offset: Offset = 0


class ListCommands(InProject, frozen=True, kw_only=True):
    as_of: Bound | None = None


class ListHabits(InProject, frozen=True, kw_only=True):
    limit: Count = 20


class ListConflicts(InProject, frozen=True, kw_only=True):
    include_private: bool = False
    limit: Count | None = None
    offset: Offset = 0


class Dismiss(ById, frozen=True, kw_only=True):
    other: Name


class Forget(InProject, frozen=True, kw_only=True):
    """A project given alone is erased whole."""

    ids: list[Name] | None = None
    match: Text | None = None
    session: Name | None = None
    all_projects: bool = False
    dry_run: bool = False
    include_private: bool = False


class RepairHome(Arguments, frozen=True, kw_only=True):
    dry_run: bool = False


class GetStatus(InProject, frozen=True, kw_only=True):
    digests: bool = False
