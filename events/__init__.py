"""Events, the way into the log, and the log itself."""
