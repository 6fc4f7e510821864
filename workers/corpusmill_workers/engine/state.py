"""What the decode loop knows about each sentence in flight."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


@dataclass
class State:
    """Every tensor's first dimension is the sentence; updates are in place, for CUDA graphs."""

    index: Tensor  # Among the batch's inputs.
    key: Tensor  # For its random draws.
    temperature: Tensor  # These two are steered, so a captured step must not hold their values.
    penalty: Tensor
    start: Tensor  # Its first slot in the self-attention cache.
    source_start: Tensor
    source_length: Tensor
    origin: Tensor  # The position from which the length penalty counts.
    position: Tensor  # Of the token about to be read.
    limit: Tensor  # The last position that may hold a token.
    done: Tensor
    overflowed: Tensor
    token: Tensor  # (sentence, beam)
    score: Tensor  # (sentence, beam)
    history: Tensor  # (sentence, beam, position)
    lineage: Tensor  # (sentence, beam, position): which beam's slot holds that position.
    finished_scores: Tensor  # (sentence, beam), length-normalised and best first.
    best: Tensor  # (sentence, position): the best finished hypothesis.
    best_end: Tensor
    best_score: Tensor

    @classmethod
    def allocate(cls, sentences: int, beam: int, length: int, device: torch.device) -> Self:
        def zeros(*shape: int, dtype: torch.dtype = torch.int64) -> Tensor:
            return torch.zeros(sentences, *shape, dtype=dtype, device=device)

        tracked = length if beam > 1 else 0  # A lone hypothesis is its own lineage and best.
        return cls(
            index=zeros(),
            key=zeros(),
            temperature=zeros(dtype=torch.float32) + 1,
            penalty=zeros(dtype=torch.float32),
            start=zeros(),
            source_start=zeros(),
            source_length=zeros(),
            origin=zeros(),
            position=zeros(),
            limit=zeros(),
            done=zeros(dtype=torch.bool),
            overflowed=zeros(dtype=torch.bool),
            token=zeros(beam),
            score=zeros(beam, dtype=torch.float32),
            history=zeros(beam, length, dtype=torch.int32),
            lineage=zeros(beam, tracked, dtype=torch.uint8),
            finished_scores=zeros(beam, dtype=torch.float32),
            best=zeros(tracked, dtype=torch.int32),
            best_end=zeros(),
            best_score=zeros(dtype=torch.float32),
        )

    def __getitem__(self, rows: slice | Tensor) -> "State":
        return State(*(tensor[rows] for tensor in vars(self).values()))

    def move(self, rows: Tensor, to: Tensor) -> None:
        for tensor in vars(self).values():
            tensor.index_copy_(0, to, tensor.index_select(0, rows))
