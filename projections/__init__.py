"""Read models. Each is derived from the log alone, and can be thrown away and rebuilt."""

from yesterlog.projections.protocol import Projection, digest_rows

__all__ = ["Projection", "digest_rows"]
