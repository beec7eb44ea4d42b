"""Memories: noting, listing, correcting and pinning them."""

from yesterlog.api.facade.core import Core


class Remembering(Core):
    pass
