"""The command line: parsing and printing over the facade, one module per subject."""
