"""The daemon as `control.ensure_running` starts it. The argument is its idle time in minutes.

An MCP server that runs through an upgrade starts it by this name, so the name stays.
"""

import sys

from yesterlog.api.daemon import process
from yesterlog.api.ipc import control
from yesterlog.api.settings import default_home
from yesterlog.events.errors import YesterlogError

home = default_home()
try:
    started = process.start(home, 60 * float(sys.argv[1]))
except (YesterlogError, OSError) as error:
    control.note_failure(home, str(error))
    sys.exit(str(error))
if started:
    started.run()
