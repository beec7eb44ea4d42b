"""What every part of the Kafka layer raises."""

from yesterlog.events.errors import YesterlogError


class StreamError(YesterlogError, ConnectionError):
    """The team's topic cannot be used now. The message holds no recorded text."""
