"""OpenCode's sessions, of both major versions."""
