"""Dreaming: the processor that merges, supersedes and expires memories."""
