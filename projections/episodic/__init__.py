"""Sessions and the order of their steps."""
