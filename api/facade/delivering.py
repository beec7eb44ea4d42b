"""Context for agents, and the record of what they were told."""

from yesterlog.api.facade.core import Core


class Delivering(Core):
    pass
