"""Imports a rules file against what the home holds: a rule that was taken back stays so."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from yesterlog.events.bodies.memories import MemoryNoted
from yesterlog.events.recorder import Recorder
from yesterlog.events.sources.batch import Batch, Skip
from yesterlog.events.sources.markdown.drafts import RuleDraft
from yesterlog.events.sources.reader import Item
from yesterlog.processors.learning.withdrawals import Withdrawals

_CONTEXT = re.compile(r"\A\((.*)\)\n| \(((?:[^()\n]|\([^()\n]*\))*)\)\Z")


class RulesBatch(Batch):
    """A rule's id holds its heading, so under a renamed one it would come in as new."""

    def __init__(self, recorder: Recorder, on_skip: Callable[[Skip], None]) -> None:
        super().__init__(recorder, on_skip)
        self._seen: dict[str, set[str]] = {}

    def add(self, item: Item, path: str, line: int) -> None:
        if not isinstance(item, RuleDraft):
            super().add(item, path, line)
        elif item.misread:
            for memory in self._log.by_ids([item.id]).values():
                at = self._recorder.clock()
                for draft in self._withdrawals.withdraw(memory.envelope, at):
                    super().add(draft, path, line)
        else:
            super().add(replace(item, id=self._id_of(item)), path, line)

    def commit(self) -> None:
        if self._seen:
            with self._log.transaction():
                for name, ids in self._seen.items():
                    self._log.set_state(name, " ".join(sorted(ids)).encode())
            self._seen = {}
        super().commit()

    def _id_of(self, rule: RuleDraft) -> str:
        """That of a stored memory, if the rule is one, so that appending it does nothing."""
        assert isinstance(rule.body, MemoryNoted)
        # A forgotten rule leaves no text. Its id is kept here, or made again from the headings
        # of its neighbours.
        name = f"rule:{rule.key}"
        seen = {*self._seen.get(name, ()), *(self._log.state(name) or b"").decode().split()}
        earlier = seen | set(
            map(rule.id_under, self._contexts[rule.project, _file_name(rule.body)])
        )
        stored = self._log.by_ids({rule.id, rule.former_id, *(earlier - rule.in_file)})
        gone = (
            id
            for id, memory in sorted(stored.items())
            if memory.body is None or self._withdrawals.rejected_at(id)
        )
        id = next((id for id in (rule.id, rule.former_id) if id in stored), None)
        id = id or next(gone, rule.id)
        if id not in seen:
            self._seen[name] = seen | {id}
        return id

    @cached_property
    def _withdrawals(self) -> Withdrawals:
        return Withdrawals(self._log)

    @cached_property
    def _contexts(self) -> dict[tuple[str, str | None], set[str]]:
        """For each project and file name, the headings under which a rule is gone or may be."""
        memories = list(self._log.read(types=[MemoryNoted.TYPE]))
        erased_in = {memory.envelope.project for memory in memories if memory.body is None}
        contexts: dict[tuple[str, str | None], set[str]] = defaultdict(set)
        for memory in memories:
            envelope = memory.envelope
            may_matter = envelope.project in erased_in or self._withdrawals.rejected_at(envelope.id)
            if memory.body and not envelope.causes and may_matter:
                note = memory.read(MemoryNoted)
                found = _CONTEXT.search(note.text)
                contexts[envelope.project, _file_name(note)].add(
                    found[1] or found[2] if found else ""
                )
        return contexts


def _file_name(note: MemoryNoted) -> str:
    """Without the folder, which the rules that an earlier release stored do not have."""
    return (note.ref or "").rpartition("/")[2]
