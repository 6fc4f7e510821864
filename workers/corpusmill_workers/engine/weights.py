"""Parameters that can become a Bernoulli-masked copy of another."""

from typing import Self, get_args

import torch
import torch.nn.functional as F
from torch import Tensor

from corpusmill_workers.engine.randomness import RANGE, derive_key, draw
from corpusmill_workers.engine.settings import Scope, Variant

MASK_BLOCK = 1 << 22  # Bounds the temporaries when a large embedding is masked.
RANKED = 1 << 16  # Weights of a matrix that are sorted to find where its largest ones begin.


class Weight:
    """`name` keys the mask; `scope` is the narrowest scope that masks it."""

    def __init__(self, name: str, scope: Scope, values: Tensor) -> None:
        self.name, self.scope, self.values = name, scope, values
        self._largest: tuple[float, Tensor] | None = None

    def is_in(self, scope: Scope) -> bool:
        order = get_args(Scope)
        return order.index(self.scope) <= order.index(scope)

    def become(self, base: Self, variant: Variant) -> None:
        """In place, so that captured CUDA graphs stay valid."""
        self._mask(base, derive_key(variant.seed, self.name), round(variant.drop_rate * RANGE))
        self._rescale(base, variant.kept)
        if variant.spared:
            self._restore(base, base.largest(variant.spared), variant.kept)

    def largest(self, share: float) -> Tensor:
        """True for about that share of the values."""
        if (known := self._largest) is None or known[0] != share:
            sizes = self._sizes()
            counter = torch.arange(min(RANKED, sizes.numel()), device=sizes.device)
            places = draw(counter, 0) % sizes.numel() if len(counter) == RANKED else counter
            known = self._largest = (
                share,
                sizes > sizes.view(-1)[places].float().quantile(1 - share),
            )
        return known[1]

    def _sizes(self) -> Tensor:
        return self.values.abs()

    def _rescale(self, base: Self, kept: float) -> None:
        if kept != 1:
            self.values /= kept

    def _restore(self, base: Self, places: Tensor, kept: float) -> None:
        torch.where(places, base.values, self.values, out=self.values)

    def _mask(self, base: Self, key: int, threshold: int) -> None:
        source, target = base.values.view(-1), self.values.view(-1)
        for first in range(0, len(source), MASK_BLOCK):
            last = min(first + MASK_BLOCK, len(source))
            kept = draw(torch.arange(first, last, device=source.device), key) >= threshold
            torch.mul(source[first:last], kept, out=target[first:last])


class Linear(Weight):
    def __init__(self, name: str, scope: Scope, values: Tensor, bias: Weight | None) -> None:
        super().__init__(name, scope, values)
        self.bias = bias

    def __call__(self, x: Tensor, relu: bool = False) -> Tensor:
        out = F.linear(x, self.values, self.bias.values if self.bias else None)
        return out.relu_() if relu else out

    def add_to(self, residual: Tensor, x: Tensor) -> None:
        residual.addmm_(x, self.values.T)
        if self.bias:
            residual += self.bias.values
