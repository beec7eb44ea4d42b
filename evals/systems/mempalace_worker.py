"""Runs in MemPalace's own environment: one JSON request a line in, one JSON reply a line out.

It calls the functions behind MemPalace's MCP tools, with their defaults, and times each call.
"""

import importlib
import json
import os
import sys
import time
from typing import Any


def main() -> None:
    # Importing the server points standard output at standard error.
    replies = os.fdopen(os.dup(1), "w")
    server: Any = importlib.import_module("mempalace.mcp_server")
    for line in sys.stdin:
        request = json.loads(line)
        started = time.perf_counter()
        if "write" in request:
            result = server.tool_add_drawer("history", "general", request["write"])
        else:
            result = server.tool_search(request["search"], limit=request["limit"])
        seconds = time.perf_counter() - started
        print(json.dumps({**result, "seconds": seconds}, default=str), file=replies, flush=True)


if __name__ == "__main__":
    main()
