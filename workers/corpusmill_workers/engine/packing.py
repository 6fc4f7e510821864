"""Sequences laid end to end, so that no work is spent on padding."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from corpusmill_workers.engine.backend import Backend


def offsets(lengths: Tensor) -> Tensor:
    return lengths.cumsum(0) - lengths


class Packed:
    """`tokens`, `row` and `position` have an entry for each token; the rest, for each sequence."""

    def __init__(self, sequences: Sequence[Sequence[int]], device: torch.device) -> None:
        lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
        starts = lengths.cumsum() - lengths
        row = np.repeat(np.arange(len(lengths)), lengths)
        tokens = np.fromiter(chain.from_iterable(sequences), np.int64, len(row))
        position = np.arange(len(row)) - starts[row]
        self.tokens, self.row, self.position, self.starts, self.lengths = (
            torch.from_numpy(array).to(device) for array in (tokens, row, position, starts, lengths)
        )
        self._starts = starts

    def blocks(self, size: int) -> Iterator[slice]:
        """Runs of about `size` tokens that end where a sequence ends."""
        total = len(self.tokens)
        firsts = np.searchsorted(self._starts, np.arange(0, total, size), "right") - 1
        bounds = [*np.unique(self._starts[firsts]).tolist(), total]
        return map(slice, bounds, bounds[1:])


class CacheBuffer:
    """Keys and values for every layer. It only grows, so its address seldom changes."""

    def __init__(self, backend: Backend, layers: int, width: int) -> None:
        self.backend = backend
        self.tensor = backend.new_cache(layers, 0, width)

    def reserve(self, slots: int) -> Tensor:
        layers, held, width = self.tensor.shape
        if slots > held:
            self.tensor = self.backend.new_cache(layers, 0, width)  # Free the old one first.
            self.tensor = self.backend.new_cache(layers, slots * 5 // 4, width)
        return self.tensor
