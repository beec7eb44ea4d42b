"""One reader per transcript format."""
