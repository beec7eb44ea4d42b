"""The coding clients' names, for code that is too early in start-up or too low to load them."""

CLIENT_NAMES = ("claude-code", "codex", "opencode", "cursor")
