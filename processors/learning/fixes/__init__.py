"""Errors that come back, and the changes that cured them."""
