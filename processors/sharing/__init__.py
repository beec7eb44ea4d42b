"""Sharing memories through git, as files in the repository."""
