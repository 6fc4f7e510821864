"""Synthetic errors in clean text."""
