"""Random numbers that depend on a key and a counter alone.

They are the same on every device, at every precision and in every batch.
"""

from typing import Any

import xxhash

RANGE = 1 << 32


def derive_key(*parts: object) -> int:
    return xxhash.xxh32_intdigest(repr(parts).encode())


def draw(counter: Any, key: Any) -> Any:
    """A uniform integer below RANGE. Takes int64 tensors, or scalars when numba compiles it."""
    x = (counter + key) & 0xFFFFFFFF
    x = ((x ^ (x >> 16)) * 0x21F0AAAD) & 0xFFFFFFFF
    x = ((x ^ (x >> 15)) * 0x735A2D97) & 0xFFFFFFFF
    return x ^ (x >> 15)
