"""Every command: its module, and its line in `--help`.

Only the module of the command that runs is imported. For a command `x` it defines
`x_arguments(parser)` and `x_command(args)`, which returns an exit status or None.
"""

COMMANDS = {
    "import": ("importing", "read transcripts, steps or an export into the log"),
    "recall": ("recalling", "find the moments and memories that answer a question"),
    "show": ("episodes", "show a step in full, or among its neighbours"),
    "sessions": ("episodes", "list sessions, newest first"),
    "remember": ("memories", "store a memory"),
    "memories": ("memories", "list memories"),
    "correct": ("memories", "replace a memory with a corrected one"),
    "retract": ("memories", "withdraw a memory, keeping its history"),
    "pin": ("memories", "protect a memory, and put it first in every session"),
    "history": ("memories", "show a memory's whole life"),
    "summarize": ("summaries", "summarise a session"),
    "dream": ("dreaming", "merge, supersede and expire memories"),
    "undo": ("dreaming", "revert a dream run"),
    "resume": ("context", "print what a new session is told"),
    "audit": ("context", "show exactly what a session was told, and why"),
    "log": ("events", "print the log's events"),
    "export": ("events", "write the log in a form that import reads"),
    "status": ("upkeep", "show the log's size and each projection's lag"),
    "embed": ("upkeep", "compute the vectors that are still missing"),
    "replay": ("upkeep", "rebuild projections from the log"),
    "verify": ("upkeep", "check the hash chain, and the projections against the log"),
    "serve": ("serving", "run the daemon that hooks, MCP and HTTP talk to"),
    "stop": ("serving", "stop the daemon"),
    "off": ("serving", "stop capturing and delivering in a project"),
    "on": ("serving", "switch a project on again"),
    "demo": ("demo", "try import and recall on a small history, in a scratch home"),
    "completion": ("completion", "print a shell's completion script"),
}
