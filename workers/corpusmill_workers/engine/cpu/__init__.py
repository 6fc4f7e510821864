"""Kernels for x86 and other CPUs, compiled by numba."""
