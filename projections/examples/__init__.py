"""Projections to copy from. None runs unless the settings name it."""
