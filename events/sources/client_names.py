"""The coding clients' names, for code that cannot import api/clients, or must start quickly."""

CLIENT_NAMES = ("claude-code", "codex", "opencode", "cursor", "pi", "gemini", "copilot")
