"""Read models. Each is derived from the log alone, and can be thrown away and rebuilt."""

from yesterlog.events.bodies.sessions import Step
from yesterlog.events.model import Event
from yesterlog.projections.protocol import Projection, digest_rows

__all__ = ["Event", "Projection", "Step", "digest_rows"]
