"""Codex: its description, and its trust in hooks."""
