"""Every command: its module, and its line in `--help`.

Only the module of the command that runs is imported. For a command `x` it defines
`x_arguments(parser)` and `x_command(args)`, which returns an exit status or None.
"""

GROUPS = {
    "First steps": {
        "demo": ("demo", "try it on a small history, in a scratch home"),
        "import": ("imports", "read your clients' history, a file of steps or an export"),
        "recall": ("recall", "find the moments and memories that answer a question"),
        "setup": ("setup", "connect your coding clients: hooks, MCP tools and a skill"),
        "learn": ("learn", "have a model find the lessons in this project's history"),
        "why": ("why", "say which session wrote a line, a file or a commit, and why"),
        "doctor": ("setup", "check the clients, daemon and models, and say how to fix them"),
        "ui": ("ui", "open the viewer in a browser"),
    },
    "Memories": {
        "remember": ("memories", "store a memory"),
        "memories": ("memories", "list memories"),
        "suggestions": ("review", "review the lessons that wait for your decision"),
        "accept": ("review", "put suggestions into effect"),
        "dismiss": ("review", "turn suggestions down, for good"),
        "promote": ("promote", "write lessons into AGENTS.md, or a client's rules file"),
        "correct": ("memories", "replace a memory with a corrected one"),
        "retract": ("memories", "withdraw a memory, keeping its history"),
        "pin": ("memories", "protect a memory, and put it first in every session"),
        "unpin": ("memories", "let dreaming decide about a memory again"),
        "guard": ("guard", "refuse the commands or writes that break a rule"),
        "history": ("lineage", "show a memory's sources, changes and deliveries"),
        "diff": ("lineage", "show how memories changed between two times"),
        "restore": ("lineage", "bring a project's memories back to an earlier time"),
    },
    "Sessions": {
        "sessions": ("sessions", "list sessions, newest first"),
        "show": ("sessions", "show a session, or a step in full"),
        "habits": ("habits", "list working commands, recurring errors and repeated requests"),
        "summarize": ("summaries", "sum up a session"),
        "resume": ("delivery", "print what a new session is told"),
        "backtest": ("backtest", "show what your past sessions would have been told"),
        "audit": ("delivery", "show exactly what a session was told, and why"),
        "off": ("serve", "switch the hooks off in a project"),
        "on": ("serve", "switch the hooks on again in a project"),
    },
    "Dreaming": {
        "dream": ("dreams", "merge, supersede and expire memories"),
        "dreams": ("dreams", "list dream runs, and those held for review"),
        "approve": ("dreams", "apply a dream run that was held for review"),
        "undo": ("dreams", "revert a dream run, or one of its decisions"),
        "conflicts": ("dreams", "list memories that may contradict each other"),
    },
    "Erasing and copying": {
        "forget": ("forget", "erase events, and all that was derived from them, for good"),
        "secrets": (
            "secrets",
            "find and erase secrets that older rules let through",
        ),
        "prune": ("forget", "erase old raw tool output, to give disk space back"),
        "export": ("export", "write the log in a form that import reads"),
        "backup": ("export", "take a consistent copy of the log"),
        "trace": ("export", "send a session to an OpenTelemetry collector"),
    },
    "Other machines, and teams": {
        "sync": ("sync", "keep your own machines in step, through a folder"),
        "share": ("share", "share a project's memories through git, as Markdown files"),
        "team": ("team", "share a project with a team over Kafka"),
        "worker": ("worker", "serve a team's topic over HTTP and MCP, as a Faust worker"),
        "token": ("worker", "create, list and revoke the tokens that workers accept"),
    },
    "The log and its projections": {
        "status": ("maintenance", "show the log's size and each projection's lag"),
        "projects": ("projects", "list projects, and link or unlink their keys"),
        "log": ("log", "print the log's events"),
        "verify": ("maintenance", "check the hash chain, and the projections against the log"),
        "replay": ("replay", "rebuild projections from the log"),
        "embed": ("maintenance", "compute the vectors that are still missing"),
        "query": ("replay", "run SQL on a projection"),
        "repair": ("repair", "after an upgrade, correct what the last release misread"),
        "salvage": ("maintenance", "copy what a damaged log still holds into a new home"),
    },
    "Servers and the shell": {
        "serve": ("serve", "run the daemon that hooks, MCP and HTTP talk to"),
        "stop": ("serve", "stop the daemon"),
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
    "stats": "status",
    "blame": "why",
    "uninstall": "setup --remove",
    "version": "--version",
}
