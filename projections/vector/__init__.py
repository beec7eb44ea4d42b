"""Embeddings, and search by meaning."""
