"""The commands, one module per subject. `catalog.py` lists them."""
