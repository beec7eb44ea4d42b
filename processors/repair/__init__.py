"""Brings a home that an earlier release filled to what a fresh import would give."""
