"""Memories and sessions in other tools' formats."""
