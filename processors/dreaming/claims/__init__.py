"""Compares two memories without a language model: the same, changed, or unrelated."""
