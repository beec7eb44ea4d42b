"""A lesson with the words behind it."""

from yesterlog.events.log.store import Log
from yesterlog.processors.dreaming.consolidation import proposals
from yesterlog.processors.learning.lessons.results import Quotation, Suggestion
from yesterlog.projections.ledger.records import records
from yesterlog.projections.ledger.view import LedgerEntry, View


def quotations(log: Log, view: View, entry: LedgerEntry) -> tuple[Quotation, ...]:
    """Of the lesson and all its repeats, oldest first."""
    proposed = proposals(log, [member.id for member in view.members(entry)]).values()
    quotes = {quote.step: quote.text for proposal in proposed for quote in proposal.quotes}
    steps = sorted((e.envelope for e in log.by_ids(quotes).values()), key=lambda step: step.at)
    return tuple(
        Quotation(
            step=step.id,
            text=quotes[step.id],
            session=step.session,
            at=step.at,
            origin=step.origin,
            author=step.author,
        )
        for step in steps
    )


def replaced_by(log: Log, view: View, entry: LedgerEntry) -> list[LedgerEntry]:
    """The current memories that the suggestion would take the place of."""
    proposed = proposals(log, [member.id for member in view.members(entry)]).values()
    named = view.by_ids(id for proposal in proposed for id in proposal.replaces).values()
    return [
        other
        for other in map(view.survivor, named)
        if other.status == "current" and other.order < entry.order
    ]


def suggestion(log: Log, view: View, entry: LedgerEntry) -> Suggestion:
    (record,) = records(view, [entry])
    quotes = quotations(log, view, entry)
    proposal = proposals(log, [entry.id]).get(entry.id)
    sessions = (*(quote.session for quote in quotes), record.session)
    return Suggestion(
        id=record.id,
        text=record.text,
        kind=record.kind,
        origin=record.origin,
        author=record.author,
        at=record.at,
        sessions=tuple(dict.fromkeys(filter(None, sessions))),
        quotes=quotes,
        paths=record.paths,
        situation=record.situation,
        replaces=tuple(other.id for other in replaced_by(log, view, entry)),
        guard=proposal.guard if proposal else None,
    )
