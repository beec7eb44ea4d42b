"""Fits the weights of recall's ranker on benchmark questions."""
