"""The daemon: its life cycle, its socket, and the HTTP API."""
