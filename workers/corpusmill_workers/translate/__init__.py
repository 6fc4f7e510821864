"""Diverse back-translation, and training its models."""
