"""Reading clients' transcripts and other files into the log."""

from yesterlog.api.facade.core import Core


class Importing(Core):
    pass
