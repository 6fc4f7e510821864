"""Unsupervised grammatical error correction."""
