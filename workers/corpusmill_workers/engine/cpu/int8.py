"""A linear layer whose matrix is stored as int8."""

from typing import Self

import numpy as np
import torch
from torch import Tensor

from corpusmill_workers.engine.cpu import matmul
from corpusmill_workers.engine.cpu.buffers import allocate
from corpusmill_workers.engine.cpu.compiling import LOWEST, Array
from corpusmill_workers.engine.cpu.intrinsics import GROUP, PANEL
from corpusmill_workers.engine.settings import Scope, Variant
from corpusmill_workers.engine.weights import Linear, Weight

RUNNERS_UP = 2


class Int8Linear(Linear):
    def __init__(self, name: str, scope: Scope, values: Tensor, bias: Weight | None) -> None:
        self.outputs, self.depth = values.shape
        panels, groups = -(-self.outputs // PANEL), -(-self.depth // GROUP)
        packed = allocate((panels, groups, PANEL * GROUP), torch.int8)
        super().__init__(name, scope, packed, bias)
        self.scales = np.zeros(panels * PANEL, np.float32)
        self.totals = np.zeros(panels * PANEL, np.int32)
        self.no_bias = np.zeros(self.outputs, np.float32)
        self.balance = np.empty(self.depth, np.float32)
        matmul.pack(values.numpy(), packed.numpy(), self.scales, self.balance)
        matmul.sum_outputs(packed.numpy(), self.totals)

    def __call__(self, x: Tensor, relu: bool = False) -> Tensor:
        out = torch.empty(len(x), self.outputs, dtype=torch.float32)
        mode = matmul.RELU if relu else matmul.STORE
        matmul.multiply(*self._operands(x), self._bias(), mode, out.numpy())
        return out

    def add_to(self, residual: Tensor, x: Tensor) -> None:
        matmul.multiply(*self._operands(x), self._bias(), matmul.ADD, residual.numpy())

    def become(self, base: Self, variant: Variant) -> None:
        super().become(base, variant)
        matmul.sum_outputs(self.values.numpy(), self.totals)

    def _operands(self, x: Tensor) -> tuple[Array, ...]:
        return x.numpy(), self.balance, self.values.numpy(), self.totals, self.scales

    def _bias(self) -> Array:
        return self.bias.values.numpy() if self.bias else self.no_bias

    def _mask(self, base: Self, key: int, threshold: int) -> None:
        matmul.mask(base.values.numpy(), self.depth, key, threshold, self.values.numpy())

    def _sizes(self) -> Tensor:
        panels, groups, _ = self.values.shape
        balance = np.pad(self.balance, (0, groups * GROUP - self.depth))
        sizes = self.values.view(panels, groups, PANEL, GROUP).float().abs_()
        sizes *= torch.from_numpy(self.scales).view(panels, 1, PANEL, 1)
        return sizes.mul_(torch.from_numpy(balance).view(groups, 1, GROUP)).view_as(self.values)

    def _rescale(self, base: Self, kept: float) -> None:
        self.scales[:] = base.scales / kept

    def _restore(self, base: Self, places: Tensor, kept: float) -> None:
        flat = (each.view(-1).numpy() for each in (base.values, places, self.values))
        matmul.restore(*flat, np.float32(kept))


class Int8Head(Int8Linear):
    """An output layer, which keeps its fp32 matrix to check the likeliest tokens against."""

    def __init__(self, exact: Weight, bias: Weight | None) -> None:
        super().__init__(exact.name, exact.scope, exact.values, bias)
        self.exact = exact

    def best(
        self, x: Tensor, count: int, banned: Tensor, renormalise: bool
    ) -> tuple[Tensor, Tensor]:
        bias = np.full(len(self.scales), LOWEST)  # The last panel's padding must never win.
        bias[: self.outputs] = self._bias()
        if renormalise:
            bias[: self.outputs][banned.numpy()] = LOWEST
        shape = len(x), count + RUNNERS_UP
        values, ids = np.empty(shape, np.float32), np.empty(shape, np.int64)
        normalisers = matmul.best(*self._operands(x), bias, banned.numpy(), values, ids)
        matmul.rescore(x.numpy(), self.exact.values.numpy(), bias, normalisers, values, ids)
        order = np.argsort(-values, kind="stable")[:, :count]
        kept = torch.from_numpy(order)
        return torch.from_numpy(values).gather(1, kept), torch.from_numpy(ids).gather(1, kept)
