"""Sentence pairs, written in the formats that trainers read."""
