"""The types that the methods of `Memory` take and return. Import them from `yesterlog.api`."""

from yesterlog.api.operations.choices import Choices
from yesterlog.api.operations.compare import Comparison
from yesterlog.api.operations.erasure import Forgetting, Forgotten, Pruning
from yesterlog.api.operations.export import ExportedTrace, Trajectory
from yesterlog.api.operations.imports import ImportResult
from yesterlog.api.operations.items import ItemChange, StoredItem
from yesterlog.api.operations.learning import LearningPlan
from yesterlog.api.operations.maintenance import Embedding, ProjectionStatus, Status, Verification
from yesterlog.api.operations.pages import MemoryPage, Project, SessionPage
from yesterlog.api.operations.promotion import Promotion
from yesterlog.api.operations.repair import Repair, RepairedMemory
from yesterlog.api.operations.salvage import Salvage
from yesterlog.api.operations.secrets import StoredSecret
from yesterlog.api.operations.sync import Synced, SyncStatus
from yesterlog.events.bodies.deliveries import Delivered
from yesterlog.events.bodies.lessons import ProposedGuard
from yesterlog.events.bodies.memories import Situation
from yesterlog.events.bodies.sessions import Tool
from yesterlog.events.kafka.connection import Connection
from yesterlog.events.kafka.records import Member
from yesterlog.events.kafka.topic import Topic
from yesterlog.events.log.chain import Break
from yesterlog.events.model import Envelope, Event
from yesterlog.events.repository.links import ProjectLink
from yesterlog.events.sources.batch import Skip
from yesterlog.events.sources.files import ClientHistory
from yesterlog.processors.delivery.backtest.replay import (
    Backtest,
    BacktestDelivery,
    BacktestItem,
    BacktestRefusal,
    Repeat,
)
from yesterlog.processors.delivery.context import Context, Item
from yesterlog.processors.delivery.deliveries import Delivery
from yesterlog.processors.delivery.guards import Guard
from yesterlog.processors.dreaming.history import (
    History,
    MemoryChange,
    MemoryDelivery,
    MemorySource,
)
from yesterlog.processors.dreaming.runs import Decision, DreamRun, Replay
from yesterlog.processors.learning.episodes.episode import (
    Episode,
    EpisodeAttempt,
    EpisodeCommand,
    EpisodeCommit,
    EpisodeFile,
)
from yesterlog.processors.learning.extraction import ExtractionStatus
from yesterlog.processors.learning.fixes.recurring import RecurringError
from yesterlog.processors.learning.lessons.results import (
    Backlog,
    Learned,
    LearningBatch,
    Quotation,
    Suggestion,
)
from yesterlog.processors.learning.repeats import RepeatedRequest
from yesterlog.processors.learning.summaries import Summary
from yesterlog.processors.llm.model import ModelStatus
from yesterlog.processors.relay.checkpoints import Refusal
from yesterlog.processors.relay.membership import Round, TeamStatus
from yesterlog.processors.sharing.rounds import Shared
from yesterlog.processors.why.answers import Answer, Attempt, Why
from yesterlog.projections.commands.working import ProjectCommand
from yesterlog.projections.episodic.entries import Entry, Session
from yesterlog.projections.ledger.changes import Changes
from yesterlog.projections.ledger.records import Conflict, MemoryRecord
from yesterlog.projections.ledger.track_records import TrackRecord
from yesterlog.projections.recall.results import Explanation, Facets, Hit, Recall
from yesterlog.projections.store import DeadLetter

__all__ = [
    "Answer",
    "Attempt",
    "Backlog",
    "Backtest",
    "BacktestDelivery",
    "BacktestItem",
    "BacktestRefusal",
    "Break",
    "Changes",
    "Choices",
    "ClientHistory",
    "Comparison",
    "Conflict",
    "Connection",
    "Context",
    "DeadLetter",
    "Decision",
    "Delivered",
    "Delivery",
    "DreamRun",
    "Embedding",
    "Entry",
    "Envelope",
    "Episode",
    "EpisodeAttempt",
    "EpisodeCommand",
    "EpisodeCommit",
    "EpisodeFile",
    "Event",
    "Explanation",
    "ExportedTrace",
    "ExtractionStatus",
    "Facets",
    "Forgetting",
    "Forgotten",
    "Guard",
    "History",
    "Hit",
    "ImportResult",
    "Item",
    "ItemChange",
    "Learned",
    "LearningBatch",
    "LearningPlan",
    "Member",
    "MemoryChange",
    "MemoryDelivery",
    "MemoryPage",
    "MemoryRecord",
    "MemorySource",
    "ModelStatus",
    "Project",
    "ProjectCommand",
    "ProjectLink",
    "ProjectionStatus",
    "Promotion",
    "ProposedGuard",
    "Pruning",
    "Quotation",
    "Recall",
    "RecurringError",
    "Refusal",
    "Repair",
    "RepairedMemory",
    "Repeat",
    "RepeatedRequest",
    "Replay",
    "Round",
    "Salvage",
    "Session",
    "SessionPage",
    "Shared",
    "Situation",
    "Skip",
    "Status",
    "StoredItem",
    "StoredSecret",
    "Suggestion",
    "Summary",
    "SyncStatus",
    "Synced",
    "TeamStatus",
    "Tool",
    "Topic",
    "TrackRecord",
    "Trajectory",
    "Verification",
    "Why",
]
