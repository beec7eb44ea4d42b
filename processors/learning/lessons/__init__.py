"""Lessons: show the history to a model in batches, ground its replies, and consolidate them."""
