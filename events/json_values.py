"""Callers' values as JSON: to store them, and to bind many to one SQL parameter."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

IN_LIST = "IN (SELECT value FROM json_each(?))"


def _as_base_type(value: object) -> object:
    """msgspec refuses subclasses, such as LangChain's texts, NumPy's floats and pandas' times."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, datetime):
        return datetime.combine(value.date(), value.timetz())
    raise TypeError(f"a {type(value).__name__} cannot be stored as JSON")


encode_json = msgspec.json.Encoder(enc_hook=_as_base_type).encode


def as_list(values: Iterable[object]) -> str:
    """The value to bind for `IN_LIST`."""
    return encode_json(list(values)).decode()
