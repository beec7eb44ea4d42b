"""Adapters for agent frameworks. Each imports its framework, which is an optional extra."""
