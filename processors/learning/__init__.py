"""Decides what in a session is worth keeping: memories, and a summary."""
