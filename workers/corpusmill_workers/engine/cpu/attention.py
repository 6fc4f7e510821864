"""Single-query attention over a packed cache."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy import float32

from corpusmill_workers.engine.cpu.compiling import LOWEST, Array, exp, inlined, kernel
from corpusmill_workers.engine.cpu.heads import add_scaled, dot
from corpusmill_workers.engine.cpu.intrinsics import CACHE_LINE, larger, prefetch, to_half

VECTOR = 16  # Scores are padded to whole vectors, since scalar remainders are slow.


@inlined
def _fetch(cache: Array, slot: int, first: int, count: int) -> None:
    """Attention waits on memory, so each row fetches the next sentence's entries as it goes."""
    address = np.int64(cache.ctypes.data) + (slot * cache.shape[1] + first) * cache.itemsize
    for offset in range(0, count * cache.itemsize, CACHE_LINE):
        prefetch(address + offset)


@cache
def attention_kernel(heads: int, width: int) -> Callable[..., None]:
    """Compiled for one shape of head, whose entries are then one vector."""
    inner = heads * width

    @kernel
    def attend(
        query: Array,
        cache: Array,
        start: Array,
        length: Array,
        stride: int,
        lineage: Array,
        position: Array,
        bias: Array,
        scale: float,
        out: Array,
    ) -> None:
        scores = np.empty((heads, length.max() + VECTOR), float32)
        slots = np.empty(length.max(), np.int64)
        mixed = np.empty(inner, float32)
        for row in range(len(query)):
            count, following = length[row], min(row + stride, len(query) - 1)
            ahead = inner * (start[following] != start[row])  # A sentence's own are in cache.
            padded = (count + VECTOR - 1) // VECTOR * VECTOR
            for t in range(count):
                slots[t] = start[row] + t * stride + (lineage[row, t] if lineage.size else 0)
            for t in range(count):
                slot = slots[t]
                _fetch(cache, start[following] + t * stride + row % stride, 0, ahead)
                for head in range(heads):
                    at, entry = row * query.shape[1] + head * width, slot * 2 * inner + head * width
                    scores[head, t] = dot(query, at, cache, entry, width) * float32(scale)
            for head in range(heads):
                if bias.size:
                    first = bias.shape[1] // 2 - position[row]
                    for t in range(count):
                        scores[head, t] += bias[head, np.uint64(first + t)]
                for t in range(count, padded):
                    scores[head, np.uint64(t)] = LOWEST
                top, total = LOWEST, float32(0)
                for t in range(padded):
                    top = larger(top, scores[head, t])
                for t in range(padded):
                    scores[head, t] = exp(scores[head, t] - top)
                    total += scores[head, t]
                for t in range(padded):
                    scores[head, t] /= total
            for i in range(inner):
                mixed[i] = 0
            for t in range(count):
                slot = slots[t]
                _fetch(cache, start[following] + t * stride + row % stride, inner, ahead)
                for head in range(heads):
                    entry = (slot * 2 + 1) * inner + head * width
                    add_scaled(mixed, head * width, cache, entry, width, scores[head, t])
            for i in range(inner):
                out[row, i] = mixed[i]

    return attend


@kernel
def store_halves(cache: Array, slot: Array, values: Array, first: int) -> None:
    for row in range(len(slot)):
        target, source = cache[slot[row]], values[row, first:]
        for i in range(len(target)):
            target[i] = to_half(source[i])


@kernel
def rms_norm(x: Array, gain: Array, epsilon: float, out: Array) -> None:
    for row in range(len(x)):
        squares = float32(0)
        for i in range(len(gain)):
            squares += x[row, i] * x[row, i]
        factor = float32(1 / np.sqrt(squares / len(gain) + epsilon))
        for i in range(len(gain)):
            out[row, i] = x[row, i] * factor * gain[i]
