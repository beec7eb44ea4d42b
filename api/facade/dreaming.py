"""Dream runs: making, replaying and undoing them."""

from yesterlog.api.facade.core import Core


class Dreaming(Core):
    pass
