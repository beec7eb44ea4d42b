"""What a read model must do to be kept up to date, rebuilt and compared."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Protocol

import apsw
import msgspec

from yesterlog.events.model import Event


class Projection(Protocol):
    """A projection calls no language model and reads no clock.

    The projector owns the transaction, and any process may apply the next batch, so all state
    lives in `db`. The result must not depend on where batches begin and end.
    """

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> int | str:
        """A different version discards what is stored and builds it again."""

    def create(self, db: apsw.Connection) -> None:
        """Create the tables in a new, empty file."""

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        """Take in events, in log order. All have a body; types it does not know are skipped.

        A step comes as amended. If it is amended later, it is erased and then comes again, with
        its old position, at the end of a batch.
        """

    def erase(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        """Remove what it holds of events whose body is gone.

        It may never have seen them, or have erased them already. The content must end up the
        same in all three cases.
        """

    def digest(self, db: apsw.Connection) -> str:
        """A digest of the content. It leaves out positions, `recorded_at` and floats."""


def digest_rows(*tables: Iterable[object]) -> str:
    """A digest of tables of rows that does not depend on the order of the rows."""
    digest = hashlib.sha256()
    for rows in tables:
        total = sum(int.from_bytes(hashlib.sha256(_encode(row)).digest()) for row in rows)
        digest.update((total % 2**256).to_bytes(32))
    return digest.hexdigest()[:32]


_encode = msgspec.json.Encoder(order="deterministic").encode
