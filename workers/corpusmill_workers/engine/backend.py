"""The few operations that differ between devices. Everything else is written once, above them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor

from corpusmill_workers.engine.settings import Scope
from corpusmill_workers.engine.weights import Linear, Weight

T = TypeVar("T")
Step = Callable[[], None]


class Span(NamedTuple):
    """For each query row, the slots of a packed key/value cache that it attends to.

    Position t is at `start + t * stride`, plus `lineage[row, t]` in beam search, where the beams
    of a sentence interleave and inherit each other's slots without moving them.
    """

    start: Tensor
    length: Tensor
    stride: int = 1
    lineage: Tensor | None = None


class Backend(ABC):
    device: torch.device
    dtype: torch.dtype
    cache_dtype: torch.dtype
    lanes = 1  # Batches decoded at once.
    max_rows: int  # In flight in one lane.
    block_tokens: int  # In one pass over known tokens.
    cache_bytes: int  # For one lane's keys and values.
    steps_between_checks = 1  # Looking for finished rows makes the host wait for the device.
    batch_invariant = False  # A row's result does not depend on the rows beside it.

    def place(self, values: Tensor) -> Tensor:
        return values.to(self.device, self.dtype).contiguous()

    def new_cache(self, *shape: int) -> Tensor:
        return torch.empty(shape, dtype=self.cache_dtype, device=self.device)

    def linear(self, name: str, scope: Scope, values: Tensor, bias: Weight | None) -> Linear:
        return Linear(name, scope, self.place(values), bias)

    def head(self, matrix: Weight, bias: Weight | None) -> Linear:
        """Under the matrix's name it gets the matrix's mask, as a tied embedding must."""
        return Linear(matrix.name, matrix.scope, matrix.values, bias)

    def rms_norm(self, x: Tensor, gain: Tensor, epsilon: float) -> Tensor:
        return F.rms_norm(x, gain.shape, gain, epsilon)

    def remember(self, cache: Tensor, slot: Tensor, projected: Tensor) -> None:
        """Store each row's keys and values, which are the last columns of `projected`."""
        cache.index_copy_(0, slot, projected[:, -cache.shape[1] :])

    @abstractmethod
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
        """One query a row, read from the first columns of `query`.

        `bias[head]` is indexed by key position minus query position, with zero in the middle.
        """

    def best(
        self, head: Linear, hidden: Tensor, count: int, banned: Tensor, renormalise: bool
    ) -> tuple[Tensor, Tensor]:
        """The log-probabilities and ids of each row's likeliest tokens that are not banned.

        With `renormalise`, banned tokens take no share of the probability.
        """
        logits = head(hidden).float()
        allowed = logits.masked_fill(banned, -torch.inf)
        values, ids = allowed.topk(count)
        return values - (allowed if renormalise else logits).logsumexp(-1, keepdim=True), ids

    def padded(self, rows: int) -> int:
        """How many rows a step runs on when `rows` are alive."""
        return rows

    def capture(self, step: Step, earlier: Iterable[Step]) -> Step:
        """A cheap way to repeat a step that has run once already, beside `earlier` captures."""
        return step

    def map(self, work: Callable[..., T], arguments: Iterable[tuple[object, ...]]) -> list[T]:
        return [work(*each) for each in arguments]

    def release_memory(self) -> None:  # noqa: B027
        """Give freed buffers back to the device."""
