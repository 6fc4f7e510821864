"""One GPU: thousands of rows in flight, and each step replayed as a CUDA graph."""

from collections.abc import Callable, Iterable

import torch
import torch.nn.functional as F
from torch import Tensor
from triton import cdiv, next_power_of_2

from corpusmill_workers.engine.backend import Backend, Span, Step, T
from corpusmill_workers.engine.cuda import kernels
from corpusmill_workers.engine.weights import Linear, Weight

MOST_ROWS = 16_384
FEWEST_ROWS = 32
LOGIT_BLOCK = 2048


class AlignedHead(Linear):
    """cuBLAS has its fast kernels only for rows that are a multiple of 16 bytes long."""

    def __init__(self, matrix: Weight, bias: Weight | None) -> None:
        self.outputs, self.padding = len(matrix.values), -len(matrix.values) % 64
        padded = F.pad(matrix.values, (0, 0, 0, self.padding))
        super().__init__(matrix.name, matrix.scope, padded, bias)

    def __call__(self, x: Tensor, relu: bool = False) -> Tensor:
        bias = F.pad(self.bias.values, (0, self.padding)) if self.bias else None
        return F.linear(x, self.values, bias)[:, : self.outputs]


class TritonBackend(Backend):
    """All that runs on a GPU but for graphs. Triton's interpreter runs it on a CPU, for tests."""

    steps_between_checks = 4

    def __init__(
        self, device: torch.device, dtype: torch.dtype, memory: int, vocabulary_size: int
    ) -> None:
        """Sizes come from total `memory`, not from what is free, so that runs repeat exactly."""
        self.device, self.dtype, self.cache_dtype = device, dtype, dtype
        self.cache_bytes = memory // 4  # With the logits, under half, so that two models fit.
        # Sampling holds up to four fp32 copies of the logits.
        self.max_rows = max(FEWEST_ROWS, min(MOST_ROWS, memory // 8 // (16 * vocabulary_size)))
        self.block_tokens = 4 * self.max_rows

    def head(self, matrix: Weight, bias: Weight | None) -> Linear:
        return AlignedHead(matrix, bias) if len(matrix.values) % 8 else super().head(matrix, bias)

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
        width = cache.shape[1] // 2 // heads
        out = query.new_empty(len(query), heads * width)
        kernels.attend[(len(query) * heads,)](
            query,
            query.stride(0),
            cache,
            span.start,
            span.length,
            span.lineage,
            0 if span.lineage is None else span.lineage.stride(0),
            position,
            bias,
            0 if bias is None else bias.stride(0),
            scale,
            out,
            HEADS=heads,
            WIDTH=width,
            PADDED_WIDTH=next_power_of_2(width),
            STRIDE=span.stride,
            BLOCK=16,
            num_warps=1,
        )
        return out

    def best(
        self, head: Linear, hidden: Tensor, count: int, banned: Tensor, renormalise: bool
    ) -> tuple[Tensor, Tensor]:
        values = hidden.new_empty(len(hidden), count, dtype=torch.float32)
        ids = hidden.new_empty(len(hidden), count, dtype=torch.int64)
        logits = head(hidden)
        kernels.best[(len(hidden),)](
            logits,
            logits.stride(0),
            banned.view(torch.uint8),
            values,
            ids,
            VOCABULARY=len(banned),
            COUNT=count,
            RENORMALISE=renormalise,
            BLOCK=LOGIT_BLOCK,
            BLOCKS=next_power_of_2(cdiv(len(banned), LOGIT_BLOCK)),
        )
        return values, ids


class CudaBackend(TritonBackend):
    def __init__(
        self, device: torch.device, dtype: torch.dtype, vocabulary_size: int, parameters: int = 0
    ) -> None:
        weights = parameters * dtype.itemsize * 3 // 2  # With a masked copy of the decoder.
        memory = max(1 << 28, torch.cuda.get_device_properties(device).total_memory - weights)
        super().__init__(device, dtype, memory, vocabulary_size)
        self._stream = torch.cuda.Stream(device)

    def padded(self, rows: int) -> int:
        """Four sizes to each doubling: few graphs, and at most a fifth of the rows idle."""
        grain = max(FEWEST_ROWS, next_power_of_2(rows) // 8)
        return cdiv(rows, grain) * grain

    def map(self, work: Callable[..., T], arguments: Iterable[tuple[object, ...]]) -> list[T]:
        with torch.cuda.device(self.device):  # Triton launches on the current device.
            return super().map(work, arguments)

    def capture(self, step: Step, earlier: Iterable[Step]) -> Step:
        # Steps run one at a time and leave nothing behind, so they can share their temporaries.
        pools = (each.graph.pool() for each in earlier if isinstance(each, Replay))
        graph = torch.cuda.CUDAGraph()
        # Another chunk's thread may free memory meanwhile, which must not void the capture.
        with torch.cuda.graph(
            graph, pool=next(pools, None), stream=self._stream, capture_error_mode="thread_local"
        ):
            step()
        return Replay(graph)

    def release_memory(self) -> None:
        torch.cuda.empty_cache()


class Replay:
    def __init__(self, graph: torch.cuda.CUDAGraph) -> None:
        self.graph = graph

    def __call__(self) -> None:
        self.graph.replay()
