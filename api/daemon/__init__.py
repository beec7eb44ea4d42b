"""The daemon: its life cycle, its periodic jobs, and its answers to hooks."""
