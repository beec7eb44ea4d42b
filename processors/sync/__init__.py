"""Keeps one person's homes in step, through a folder that something else carries."""
