"""Sessions, and steps among their neighbours."""

from yesterlog.api.facade.core import Core


class Episodes(Core):
    pass
