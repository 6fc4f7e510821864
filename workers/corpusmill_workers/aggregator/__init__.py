"""Measures diversity and steers it. No torch."""
