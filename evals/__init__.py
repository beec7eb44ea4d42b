"""Benchmarks of Yesterlog's quality and speed: `python -m evals`. Not installed."""
