"""Asking the memory."""

from yesterlog.api.facade.core import Core


class Recalling(Core):
    pass
