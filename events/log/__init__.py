"""The append-only log in SQLite: its tables, its hash chain, and salvage after damage."""
