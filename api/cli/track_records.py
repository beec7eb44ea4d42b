"""How `status` and `history` say whether a memory helped."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from yesterlog.api.cli.terminal import counted, one_line, say, say_table, short_id

if TYPE_CHECKING:
    from yesterlog.projections.ledger.track_records import TrackRecord

_SHOWN = 10


def say_track_records(records: Sequence["TrackRecord"]) -> None:
    if not records:
        return
    say()
    say_table(
        ("memory", "delivered", "said again", "text"),
        [
            (short_id(r.id), f"{r.delivered:,}", f"{len(r.said_again):,}", one_line(r.text, 60))
            for r in records[:_SHOWN]
        ],
    )
    if rest := len(records[_SHOWN:]):
        say((f"And {rest:,} more, which --json lists.", "dim"))
    for record in records[:_SHOWN]:
        _offer_remedies(record)


def say_track_record(record: "TrackRecord") -> None:
    again = counted(len(record.said_again), "session")
    say(
        f"\nDelivered {counted(record.delivered, 'time')}; you said it again afterwards in {again}."
    )
    if record.refused:
        say(f"Its guard refused {counted(record.refused, 'call')}.")
    _offer_remedies(record)


def _offer_remedies(record: "TrackRecord") -> None:
    if record.failing:
        id = short_id(record.id)
        say(
            (f"{id} keeps failing.", "yellow"),
            f"Try `yesterlog correct {id} TEXT` to reword it, `yesterlog promote {id}`",
            f"or `yesterlog guard {id}`.",
        )
