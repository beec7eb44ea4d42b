"""Every command: its module, and its line in `--help`.

Only the module of the command that runs is imported. For a command `x` it defines
`x_arguments(parser)` and `x_command(args)`, which returns an exit status or None.
"""

GROUPS = {
    "First steps": {
        "demo": ("demo", "try it on a small history, in a scratch home"),
        "import": ("importing", "read your clients' history, a file of steps or an export"),
        "recall": ("recalling", "find the moments and memories that answer a question"),
        "setup": ("setup", "connect your coding clients: hooks, MCP tools and a skill"),
        "doctor": ("setup", "check the clients, daemon and models, and say how to fix them"),
        "ui": ("ui", "open the viewer in a browser"),
    },
    "Memories": {
        "remember": ("memories", "store a memory"),
        "memories": ("memories", "list memories"),
        "correct": ("memories", "replace a memory with a corrected one"),
        "retract": ("memories", "withdraw a memory, keeping its history"),
        "pin": ("memories", "protect a memory, and put it first in every session"),
        "unpin": ("memories", "let dreaming decide about a memory again"),
        "history": ("lineage", "show a memory's sources, changes and deliveries"),
        "diff": ("lineage", "show how memories changed between two times"),
        "restore": ("lineage", "bring a project's memories back to an earlier time"),
    },
    "Sessions": {
        "sessions": ("episodes", "list sessions, newest first"),
        "show": ("episodes", "show a session, or a step in full"),
        "summarize": ("summaries", "sum up a session"),
        "resume": ("context", "print what a new session is told"),
        "audit": ("context", "show exactly what a session was told, and why"),
        "off": ("serving", "switch the hooks off in a project"),
        "on": ("serving", "switch the hooks on again in a project"),
    },
    "Dreaming": {
        "dream": ("dreaming", "merge, supersede and expire memories"),
        "dreams": ("dreaming", "list dream runs, and those held for review"),
        "approve": ("dreaming", "apply a dream run that was held for review"),
        "undo": ("dreaming", "revert a dream run"),
        "conflicts": ("dreaming", "list memories that may contradict each other"),
    },
    "Erasing and copying": {
        "forget": ("erasing", "erase events, and all that was derived from them, for good"),
        "prune": ("erasing", "erase old raw tool output, to give disk space back"),
        "export": ("exporting", "write the log in a form that import reads"),
        "backup": ("exporting", "take a consistent copy of the log"),
        "trace": ("exporting", "send a session to an OpenTelemetry collector"),
    },
    "Teams": {
        "share": ("sharing", "share a project's memories through git, as Markdown files"),
        "team": ("team", "share a project with a team over Kafka"),
        "worker": ("worker", "serve a team's topic over HTTP and MCP, as a Faust worker"),
        "token": ("worker", "create, list and revoke the tokens that workers accept"),
    },
    "The log and its projections": {
        "status": ("upkeep", "show the log's size and each projection's lag"),
        "log": ("events", "print the log's events"),
        "verify": ("upkeep", "check the hash chain, and the projections against the log"),
        "replay": ("replaying", "rebuild projections from the log"),
        "embed": ("upkeep", "compute the vectors that are still missing"),
        "query": ("replaying", "run SQL on a projection"),
        "salvage": ("upkeep", "copy what a damaged log still holds into a new home"),
    },
    "Servers and the shell": {
        "serve": ("serving", "run the daemon that hooks, MCP and HTTP talk to"),
        "stop": ("serving", "stop the daemon"),
        "mcp": ("mcp", "serve MCP on standard input and output"),
        "completion": ("completion", "print a shell's completion script"),
    },
}

COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}

# What people type who know other tools. These are only suggested, so they stay free as names.
GUESSES = {
    **dict.fromkeys(("search", "find", "ask", "grep"), "recall"),
    **dict.fromkeys(("add", "note", "save", "store"), "remember"),
    **dict.fromkeys(("list", "ls"), "memories"),
    **dict.fromkeys(("delete", "remove", "rm", "purge", "erase"), "forget"),
    **dict.fromkeys(("edit", "update"), "correct"),
    **dict.fromkeys(("init", "install"), "setup"),
    **dict.fromkeys(("start", "daemon"), "serve"),
    **dict.fromkeys(("projects", "stats"), "status"),
    "uninstall": "setup --remove",
    "version": "--version",
}
