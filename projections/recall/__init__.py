"""The router: plan, gather, rank, pack."""
