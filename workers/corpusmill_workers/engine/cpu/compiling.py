"""How the kernels are compiled, and the arithmetic that they share."""

from typing import Any

import numpy as np
from numba import njit
from numpy import float32

from corpusmill_workers.engine.cpu.intrinsics import larger, power_of_two

Array = np.ndarray[Any, Any]

# Without the GIL, so that each lane has a core; cached, so that only the first run compiles.
kernel = njit(nogil=True, fastmath=True, cache=True, error_model="numpy")
inlined = njit(fastmath=True, inline="always", error_model="numpy")

LOWEST = float32(-1e30)


@inlined
def exp(x: float32) -> float32:
    """For x <= 0, to float32's precision. Unlike libm's, it vectorises."""
    power = larger(x, float32(-80)) * float32(1.4426950408889634)
    whole = np.rint(power)
    rest = (power - whole) * float32(0.6931471805599453)
    series = float32(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + float32(coefficient)
    return series * power_of_two(whole)
