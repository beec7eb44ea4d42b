"""Which step wrote which line."""
