"""Erasure: choosing what goes, scrubbing it from the files, and checking that it went."""
