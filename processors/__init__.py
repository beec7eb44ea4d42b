"""What reads the log and acts on it: projectors, which are replayable, and reactors."""
