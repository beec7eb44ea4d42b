"""One module for each coding client, listed in registry.py. What they share is in common/."""
