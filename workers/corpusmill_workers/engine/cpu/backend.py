"""The CPU: one thread a core, each on its own batch."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np
import torch
from torch import Tensor

from corpusmill_workers.engine.backend import Backend, Span, T
from corpusmill_workers.engine.cpu import attention
from corpusmill_workers.engine.cpu.buffers import allocate
from corpusmill_workers.engine.cpu.compiling import Array
from corpusmill_workers.engine.cpu.int8 import Int8Head, Int8Linear
from corpusmill_workers.engine.settings import Scope
from corpusmill_workers.engine.weights import Linear, Weight

NO_LINEAGE = np.empty((0, 0), np.uint8)
NO_BIAS = np.empty((0, 0), np.float32)


class CpuBackend(Backend):
    """In fp32: the reference that the other precisions are measured against."""

    device = torch.device("cpu")
    dtype = cache_dtype = torch.float32
    max_rows = 384
    block_tokens = 384
    cache_bytes = 1 << 30

    def __init__(self, threads: int) -> None:
        self.lanes = threads
        self._pool = ThreadPoolExecutor(threads, "lane")
        self._running: list[Future[Any]] = []

    def map(self, work: Callable[..., T], arguments: Iterable[tuple[object, ...]]) -> list[T]:
        def alone(each: tuple[object, ...]) -> T:
            torch.get_num_threads()  # Sets up this thread's OpenMP, which would undo the next line.
            torch.set_num_threads(1)
            return work(*each)

        # Work that Ctrl-C left behind still holds our buffers.
        wait([future for future in self._running if future.running()])
        callers_threads = torch.get_num_threads()
        futures = self._running = [self._pool.submit(alone, each) for each in arguments]
        try:
            wait(futures)
        finally:
            for future in futures:
                future.cancel()
            torch.set_num_threads(callers_threads)
        self._running = []
        return [future.result() for future in futures]

    def new_cache(self, *shape: int) -> Tensor:
        return allocate(shape, self.cache_dtype)

    def rms_norm(self, x: Tensor, gain: Tensor, epsilon: float) -> Tensor:
        out = torch.empty_like(x)
        attention.rms_norm(x.numpy(), gain.numpy(), epsilon, out.numpy())
        return out

    def attend(
        self,
        query: Tensor,
        cache: Tensor,
        span: Span,
        heads: int,
        scale: float,
        position: Tensor,
        bias: Tensor | None,
    ) -> Tensor:
        inner = cache.shape[1] // 2
        out = query.new_empty(len(query), inner)
        attention.attention_kernel(heads, inner // heads)(
            query.numpy(),
            self._entries(cache),
            span.start.numpy(),
            span.length.numpy(),
            span.stride,
            NO_LINEAGE if span.lineage is None else span.lineage.numpy(),
            position.numpy(),
            NO_BIAS if bias is None else bias.numpy(),
            scale,
            out.numpy(),
        )
        return out

    def _entries(self, cache: Tensor) -> Array:
        return cache.numpy()


class Int8Backend(CpuBackend):
    """int8 matrices and an fp16 cache; the residual stream stays in fp32."""

    cache_dtype = torch.float16
    batch_invariant = True

    def linear(self, name: str, scope: Scope, values: Tensor, bias: Weight | None) -> Linear:
        return Int8Linear(name, scope, self.place(values), bias)

    def head(self, matrix: Weight, bias: Weight | None) -> Linear:
        return Int8Head(matrix, bias)

    def remember(self, cache: Tensor, slot: Tensor, projected: Tensor) -> None:
        first = projected.shape[1] - cache.shape[1]
        attention.store_halves(self._entries(cache), slot.numpy(), projected.numpy(), first)

    def best(
        self, head: Linear, hidden: Tensor, count: int, banned: Tensor, renormalise: bool
    ) -> tuple[Tensor, Tensor]:
        assert isinstance(head, Int8Head)
        return head.best(hidden, count, banned, renormalise)

    def _entries(self, cache: Tensor) -> Array:
        return cache.numpy().view(np.int16)
