"""The main arguments of harness-mem's tools. Its others are accepted, and have no effect."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

_TYPE_PREFIX = re.compile(r"\s*type:(\S+)\s*")


class Nothing(Struct):
    pass


class Reading(Struct, kw_only=True):
    include_private: bool = False


class SearchScope(Struct):
    project: str = ""
    session_id: str = ""


class SearchObservations(Reading, kw_only=True):
    query: str
    project: str = ""
    session_id: str = ""
    since: str = ""
    until: str = ""
    as_of: str = ""
    branch: str = ""
    limit: float = 20
    sort_by: Literal["relevance", "date_desc", "date_asc"] = "relevance"
    detail_level: Literal["index", "context", "full"] = "context"
    observation_type: str | list[str] = ""
    scope: SearchScope = msgspec.field(default_factory=SearchScope)

    def __post_init__(self) -> None:
        self.project = self.scope.project or self.project
        self.session_id = self.scope.session_id or self.session_id
        if not self.observation_type and (prefix := _TYPE_PREFIX.match(self.query)):
            self.observation_type, self.query = prefix[1], self.query[prefix.end() :]


class ObservationTimeline(Reading, kw_only=True):
    id: str
    before: float = 5
    after: float = 5
    project: str = ""


class GetObservations(Reading, kw_only=True):
    ids: Annotated[list[str], Meta(max_length=100)]
    compact: bool = True
    project: str = ""


class ResumePack(Struct):
    project: str
    session_id: str = ""
    limit: float = 5
    detail_level: Literal["L0", "L1", "full"] = "L1"
    summary_only: bool = False


class HarnessEvent(Struct):
    platform: str
    project: str
    session_id: str
    event_type: str
    event_id: str = ""
    ts: str = ""
    dedupe_hash: str = ""
    payload: dict[str, Any] = {}
    tags: list[str] = []
    privacy_tags: list[str] = []


class RecordEvent(Struct):
    event: HarnessEvent

    @property
    def project(self) -> str:
        return self.event.project


class RecordCheckpoint(Struct):
    session_id: str
    title: str
    content: str
    platform: str = ""
    project: str = ""
    tags: list[str] = []
    privacy_tags: list[str] = []


class SessionsList(Reading, kw_only=True):
    project: str = ""
    limit: float = 50


class SessionThread(Reading, kw_only=True):
    session_id: str
    project: str = ""
    limit: float = 200


class FinalizeSession(Struct):
    session_id: str
    project: str = ""
    summary_mode: Literal["standard", "short", "detailed"] = "standard"
    partial: bool = False


class SearchFacets(Reading, kw_only=True):
    query: str = ""
    project: str = ""


class ConsolidationRun(Struct):
    reason: str = "manual"
    project: str = ""


class ProjectOnly(Struct):
    project: str = ""
