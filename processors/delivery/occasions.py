"""What an agent is told on each occasion. Silence is the default."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import islice

from yesterlog.events.admission.admit import cap
from yesterlog.events.bodies.sessions import Tool
from yesterlog.events.json_values import IN_LIST, as_list
from yesterlog.events.recorder import Recorder
from yesterlog.events.repository.projects import Projects
from yesterlog.processors.delivery import items, reminders, render
from yesterlog.processors.delivery.context import Context, Item, Recipient
from yesterlog.processors.delivery.earlier_work import EarlierWork
from yesterlog.processors.delivery.eligibility import eligible
from yesterlog.processors.delivery.knowledge import Knowledge
from yesterlog.processors.delivery.library import Library
from yesterlog.processors.delivery.undone import undone_elsewhere, undone_items
from yesterlog.processors.learning.fixes.choice import known_fixes
from yesterlog.processors.learning.repeats import Requests
from yesterlog.processors.live_projections import LiveProjections
from yesterlog.projections.code.changes import Changes
from yesterlog.projections.code.parsing import command_of, edits_of
from yesterlog.projections.commands.calls import exit_status_failed, is_failure
from yesterlog.projections.commands.errors import errors_of
from yesterlog.projections.commands.working import project_commands
from yesterlog.projections.ledger.records import MemoryRecord

_QUERY_BYTES = 2000
_REDACTED = re.compile(r"\[REDACTED:[^\]]*\]")
_MOST_IN_A_PACK = 200
_MOST_AT_A_MOMENT = 4
_MOST_ABOUT_A_PROMPT = 2
_MOST_FIXES = 2
_MOST_FILES = 20
_EARLIER_REQUESTS = 20
_MOST_NOTES_UNASKED = 5


class Occasions:
    def __init__(
        self,
        recorder: Recorder,
        projects: Projects,
        projections: LiveProjections,
        knowledge: Knowledge,
    ) -> None:
        self._recorder = recorder
        self._projects = projects
        self._projections = projections
        self._knowledge = knowledge
        self._work = EarlierWork(recorder, projections)
        self._requests = Requests(recorder.log)

    def start(
        self, to: Recipient, *, asked: bool, again: bool = False, notices: Sequence[str] = ()
    ) -> Context:
        """Someone who has `asked` also gets a finished last session, and all that agents noted."""
        scope, until = self._projects.scope(to.project), self._knowledge.until
        library = self._knowledge.library(scope)
        work = [
            *self._work.last_session(scope, to.session, to.branch, until, finished_too=asked),
            *self._work.checkpoints(scope, to.branch, until),
        ]
        notes = library.notes()
        if not asked:
            kept_on_purpose = (m for m in notes if m.id in m.sources)  # and not extracted
            notes = [m for m in kept_on_purpose if m.kind in items.RULE_KINDS][:_MOST_NOTES_UNASKED]
        rules = self._eligible(to, _in_a_pack(library.standing()))
        # Not all of the budget, so that a long rules file leaves room for the state of the work.
        first = render.pack(rules, to.budget * 2 // 3)[1]
        chosen = [
            *first,
            *self._commands(scope),
            *self._work.without_withdrawn(work),
            *rules,
            *self._eligible(to, _in_a_pack(notes)),
        ]
        if again:
            pinned = {memory.id for memory in library.memories if memory.pinned}
            told = self._told(to) - pinned
            chosen = [item for item in chosen if item.id not in told]
        return self._context("start", to, chosen, notices=notices)

    def subagent(self, to: Recipient) -> Context:
        scope = self._projects.scope(to.project)
        rules = self._eligible(to, _in_a_pack(self._knowledge.library(scope).standing()))
        first = render.pack(rules, to.budget * 5 // 6)[1]
        return self._context("subagent", to, [*first, *self._commands(scope), *rules])

    def prompt(self, to: Recipient, prompt: str) -> Context:
        # Redacted before it is cut, or a secret across the cut would survive.
        query = cap(self._recorder.admission.clean_text(prompt), _QUERY_BYTES).strip()
        words, library = _REDACTED.sub("", query), self._library(to)
        begun, about = (
            library.begun_by_prompt(words),
            list(library.about(words, self._similarities)),
        )
        chosen = [
            *self._news(to, begun, "for this kind of work"),
            *self._news(to, [memory for memory, _ in about], "related to this prompt", about)[
                :_MOST_ABOUT_A_PROMPT
            ],
        ]
        reminder = None if about or begun else self._reminder(to, words)
        return self._context("prompt", to, chosen, query, [reminder] if reminder else ())

    def files(self, to: Recipient, tool: Tool) -> Context:
        paths = tool.files[:_MOST_FILES]
        lessons = self._library(to).about_files(paths, edited=bool(edits_of(tool)))
        chosen = self._news(to, lessons, "for this file")
        scope, until = self._projects.scope(to.project), self._knowledge.until
        # Not caught up: earlier sessions are there already, and a hook must not wait.
        changes = Changes(self._projections.store("code").live().db, scope, until=until)
        now, session = until or self._recorder.clock(), to.parent_session or to.session
        if undone := undone_elsewhere(changes, paths, session, now):
            told = self._told(to)
            news = (each for each in undone if each.tried.call.id not in told)
            chosen += islice(undone_items(self._recorder.log, news, scope, now), 1)
        return self._context("file", to, chosen, " ".join(paths))

    def command(self, to: Recipient, command: str) -> Context:
        begun = self._library(to).begun_by_command(command)
        chosen = self._news(to, begun, "for this kind of work")
        query = cap(self._recorder.admission.clean_text(command), _QUERY_BYTES) if chosen else None
        return self._context("command", to, chosen, query)

    def failure(
        self, to: Recipient, output: str, command: str = "", *, failed: bool | None = True
    ) -> Context:
        output, until = self._recorder.admission.clean_text(output), self._knowledge.until
        errors = errors_of(command, output, failed=failed)
        with self._projections.ledger(as_of=until and until - timedelta.resolution) as view:
            fixes = known_fixes(view, self._projects.scope(to.project), errors, command)
        told = self._told(to, "failure") if fixes else ()
        found = [
            items.memory_item(f, "this error was fixed before") for f in fixes if f.id not in told
        ]
        chosen = self._eligible(to, found)[:_MOST_FIXES]
        return self._context("failure", to, chosen, cap(output, _QUERY_BYTES))

    def after_call(self, to: Recipient, tool: Tool, output: str) -> Context:
        """The first that has something to say: its failure, its command, its files."""
        command = command_of(tool)
        if tool.outcome == "failed" or is_failure(tool, output):
            context = self.failure(to, output, command, failed=exit_status_failed(tool))
            if context.text:
                return context
        if command and (context := self.command(to, command)).text:
            return context
        return self.files(to, tool) if tool.files else self._context("file", to, [])

    def compaction(self, to: Recipient) -> Context:
        scope, until = self._projects.scope(to.project), self._knowledge.until
        session = self._recorder.admission.clean_text(to.session or "")
        library = self._knowledge.library(scope)
        summary, steps = self._work.so_far(scope, session, until)
        earlier = "earlier in this session"
        began = steps[0].envelope.at if steps else None
        noted = [
            memory
            for memory in library.memories
            if memory.origin != "tool" and memory.kind != "fix"
            if memory.session == session or (began and memory.at >= began and not memory.session)
        ]
        rules = self._eligible(to, _in_a_pack(library.standing()))
        work = self._work.without_withdrawn
        chosen = [
            *render.pack(rules, to.budget // 2)[1],
            *work(items.summary_items(summary, earlier, ("goal", "corrections", "failed"))),
            *self._work.checkpoints(scope, to.branch, until, (session, began)),
            *self._eligible(to, _in_a_pack(noted)),
            *work(items.summary_items(summary, earlier, ("open",))),
            *self._commands(scope),
            *rules,
            *work(items.statement_items(steps)),
        ]
        return self._context("compaction", to, chosen)

    def _news(
        self,
        to: Recipient,
        memories: Iterable[MemoryRecord],
        reason: str,
        scores: Iterable[tuple[MemoryRecord, float]] = (),
    ) -> list[Item]:
        """The first few that the agent has had neither from us nor from the user."""
        others = [
            memory
            for memory in islice(memories, _MOST_IN_A_PACK)
            if to.session is None or to.session not in (memory.session, *memory.sessions)
        ]
        told = self._told(to) if others else ()
        score_of = {memory.id: score for memory, score in scores}
        found = [
            items.memory_item(m, reason, score_of.get(m.id)) for m in others if m.id not in told
        ]
        return self._eligible(to, found)[:_MOST_AT_A_MOMENT]

    def _eligible(self, to: Recipient, found: Sequence[Item]) -> list[Item]:
        if not found:
            return []
        until = self._knowledge.until
        with self._projections.ledger() as view:
            now = until or self._recorder.clock()
            return list(eligible(view, found, to, now, is_past=until is not None))

    def _commands(self, scope: frozenset[str]) -> list[Item]:
        db = self._projections.get("commands").db
        until = self._knowledge.until and self._knowledge.until - timedelta.resolution
        return items.command_items(project_commands(db, scope, as_of=until))

    def _reminder(self, to: Recipient, prompt: str) -> str | None:
        """At most one a session, and only for a client's agent, which has the tool."""
        if not to.has_tools or reminders.was_reminded(self._knowledge.told(to.session)):
            return None
        if line := reminders.of_a_correction(prompt):
            return line
        scope, db = self._projects.scope(to.project), self._projections.get("episodic").db
        earlier = self._requests.repeated_by(
            prompt, db, scope, to.session, as_of=self._knowledge.until
        )
        with self._projections.ledger(as_of=self._knowledge.until) as view:
            taught = view.db.execute(
                f"SELECT memory FROM sources WHERE source {IN_LIST}",
                (as_list(request.turn.id for request in earlier),),
            )
            is_learned = bool(view.by_ids(id for (id,) in taught))
        # An agent that was asked before, and kept nothing, took it for a mere task.
        others = {request.turn.session for request in earlier[-_EARLIER_REQUESTS:]}
        if is_learned or any(reminders.was_reminded(self._knowledge.told(s)) for s in others):
            return None
        return reminders.of_a_repeat(earlier)

    def _library(self, to: Recipient) -> Library:
        return self._knowledge.library(self._projects.scope(to.project))

    def _told(self, to: Recipient, occasion: str | None = None) -> set[str]:
        deliveries = self._knowledge.told(to.session)
        return {item.id for d in deliveries if occasion in (None, d.occasion) for item in d.items}

    def _similarities(self, prompt: str, texts: Sequence[str]) -> list[float] | None:
        vectors = self._projections.vectors
        return vectors.compare(prompt, texts) if vectors.enabled else None

    def _context(
        self,
        occasion: str,
        to: Recipient,
        chosen: Sequence[Item],
        query: str | None = None,
        notices: Sequence[str] = (),
    ) -> Context:
        text, fitting = render.pack(items.without_repeats(chosen), to.budget, notices)
        return Context(
            occasion=occasion,
            project=self._projects.key(to.project),
            session=to.session,
            text=text,
            items=fitting,
            query=query,
            parent_session=to.parent_session,
        )


def _in_a_pack(memories: Sequence[MemoryRecord]) -> list[Item]:
    return [items.memory_item(memory, "remembered") for memory in memories[:_MOST_IN_A_PACK]]
