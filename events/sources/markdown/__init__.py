"""Memories from Markdown files, such as AGENTS.md."""
