"""Batches of similar length, so that little work is spent on padding."""

import random
from collections.abc import Sequence
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

T = TypeVar("T")


def length_batches(lengths: Sequence[int], tokens: int, seed: int = 0) -> list[list[int]]:
    """Every example's index once, in shuffled batches of at most `tokens` with their padding."""
    rng, order = random.Random(seed), list(range(len(lengths)))
    rng.shuffle(order)
    batches: list[list[int]] = []
    for index in sorted(order, key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > tokens:
            batches.append([])
        batches[-1].append(index)
    rng.shuffle(batches)
    return batches


def epoch_batches(
    examples: Sequence[T], lengths: Sequence[int], tokens: int, epochs: int, seed: int
) -> list[list[T]]:
    return [
        [examples[index] for index in batch]
        for epoch in range(epochs)
        for batch in length_batches(lengths, tokens, seed + epoch)
    ]


def padded(
    rows: Sequence[Sequence[int]] | Sequence[Tensor], device: torch.device
) -> tuple[Tensor, Tensor]:
    """The rows, filled out with zeros, and a mask that is true where they are real."""
    values = pad_sequence([torch.as_tensor(row) for row in rows], batch_first=True)
    mask = torch.arange(values.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
    return values.to(device), mask.to(device)
