"""Memory for weights and caches."""

import math

import numpy as np
import torch
from torch import Tensor

from corpusmill_workers.engine.cpu.intrinsics import CACHE_LINE


def allocate(shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    """Zeros, aligned to a cache line. numpy asks Linux for huge pages, where torch does not."""
    size = math.prod(shape) * dtype.itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    first = -memory.ctypes.data % CACHE_LINE
    return torch.from_numpy(memory[first:])[:size].view(dtype).view(shape)
