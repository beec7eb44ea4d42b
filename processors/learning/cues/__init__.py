"""Statements that announce themselves, such as "remember" and "always", found by rules."""
