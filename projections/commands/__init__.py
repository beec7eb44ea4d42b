"""The shell commands that were run: what they start, how they failed, and which of them work."""
