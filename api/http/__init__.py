"""The HTTP API: its routes, their arguments, and the checks on every request."""
