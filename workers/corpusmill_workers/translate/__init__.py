"""Diverse back-translation by weight dropout."""
