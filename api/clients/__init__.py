"""Wiring into the coding clients: what `setup` writes, and what `doctor` checks."""
