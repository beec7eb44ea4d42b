"""The reader of Codex's transcripts."""
