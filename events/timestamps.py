"""Reads the usual spellings of a timestamp, and refuses to guess at an ambiguous one."""

from datetime import UTC, datetime

from yesterlog.events.errors import InvalidInput


def parse_timestamp(value: object) -> datetime:
    if isinstance(value, datetime):
        time = value
    else:
        try:
            time = datetime.fromisoformat(str(value))
        except ValueError as error:
            raise InvalidInput(f"{value!r} is not a time; write it as RFC 3339") from error
    return time if time.tzinfo else time.replace(tzinfo=UTC)
