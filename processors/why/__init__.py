"""Joins what the log knows of edits with what git knows of the code that survived."""
