"""Evidence that two sentences translate each other, from a multilingual encoder's states.

Each sentence is read alone, and each token is matched with the most similar one on the other side.
An encoder can do that before any tuning, where reading both at once takes long to learn.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

SHARPNESS = 20  # Of the soft minimum over a sentence's matches.
LONGEST_JUMP = 6


class Side(NamedTuple):
    states: Tensor  # (sentence, token, width)
    misplaced: Tensor  # (sentence, token): the log-odds that a token is out of place.
    mask: Tensor

    def rows(self, which: Tensor | slice) -> "Side":
        return Side(*(each[which] for each in self))


def evidence(source: Side, target: Side) -> Tensor:
    """A row for each pair. Its product with the weights is the log-odds of a true translation."""
    first, second = (F.normalize(side.states.float(), dim=-1) for side in (source, target))
    likeness = first @ second.mT
    own = torch.stack([_matched(likeness, source, target), _matched(likeness.mT, target, source)])
    skew = (source.mask.sum(1) / target.mask.sum(1)).log()
    lengths = torch.stack([skew, skew.square(), torch.ones_like(skew)], 1)
    return torch.cat([own.mean(0), own.amin(0), lengths], 1)


def _matched(likeness: Tensor, own: Side, other: Side) -> Tensor:
    """How well the tokens match on average and at worst, how smoothly, and how fluent they are."""
    best, partner = likeness.masked_fill(~other.mask[:, None], -1).max(-1)
    count, absent = own.mask.sum(1), ~own.mask

    def soft_maximum(values: Tensor) -> Tensor:
        return values.float().masked_fill(absent, -torch.inf).logsumexp(1) - count.log()

    jumps = (partner.diff() - 1).abs().clamp(max=LONGEST_JUMP) * own.mask[:, 1:]
    columns = [
        SHARPNESS * (best * own.mask).sum(1) / count,
        -soft_maximum(-SHARPNESS * best),
        -jumps.sum(1) / count,
        -soft_maximum(own.misplaced),
    ]
    return torch.stack(columns, 1)
