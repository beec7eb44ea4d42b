"""Records what checkouts say of memories: whose code is gone, and whose branch is merged."""
