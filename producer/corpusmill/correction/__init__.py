"""Correcting text, making errors, training a corrector and scoring one."""
