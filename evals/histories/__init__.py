"""Measurements on real projects that publish their coding sessions beside their code."""
