"""The n-grams that earlier variants wrote, so that a later one can be charged for repeating them.

They are hashed with their sentence into one sorted table, so a look-up has a fixed shape.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from corpusmill_workers.engine.packing import Packed

ORDERS = 4  # BLEU's, so that the charge is for what pairwise BLEU counts.
CANDIDATES = 4  # The fewest tokens that are weighed at a step.
MULTIPLIER = 0x5851F42D4C957F2D
UNUSED = torch.iinfo(torch.int64).max

Said = Sequence[Sequence[Sequence[int]]]  # For each sentence, each earlier output with its prompt.


class Echoes:
    def __init__(self, device: torch.device) -> None:
        self.table = torch.full((1,), UNUSED, device=device)

    def remember(self, said: Said) -> None:
        """In place while there is room, so that captured steps stay valid."""
        device = self.table.device
        packed = Packed([tokens for outputs in said for tokens in outputs], device)
        counts = torch.tensor(list(map(len, said)), device=device)
        sentence = torch.repeat_interleave(counts)[packed.row]
        places = (packed.position > 0).nonzero()[:, 0]
        first = packed.starts[packed.row[places]]
        ngrams = [packed.tokens[(places - back).maximum(first)] for back in range(ORDERS)]
        keys, order = (
            torch.stack(list(_keys(sentence[places], ngrams)), 1).view(-1).sort(stable=True)
        )
        # An n-gram counts once for each output that has it.
        output = packed.row[places][order // ORDERS]
        is_new = torch.ones_like(keys, dtype=torch.bool)
        is_new[1:] = (keys[1:] != keys[:-1]) | (output[1:] != output[:-1])
        keys = keys[is_new]
        if len(keys) > len(self.table):
            self.table = self.table.new_empty(2 * len(keys))
        self.table.fill_(UNUSED)[: len(keys)] = keys

    def count(self, sentence: Tensor, history: Tensor, position: Tensor, tokens: Tensor) -> Tensor:
        """How many earlier outputs have the n-gram that each token would end, averaged over n.

        A token follows `history[row, : position + 1]`. `position` has one column, or one a token.
        """
        before = (history.gather(1, (position - back).clamp(min=0)) for back in range(ORDERS - 1))
        keys = torch.stack(list(_keys(sentence[:, None], [tokens, *before])))
        after = torch.searchsorted(self.table, keys, right=True)
        return (after - torch.searchsorted(self.table, keys)).sum(0) / ORDERS


def _keys(sentence: Tensor, newest_first: Sequence[Tensor]) -> Iterator[Tensor]:
    key = sentence * MULTIPLIER
    for tokens in newest_first:
        key = (key + tokens + 1) * MULTIPLIER
        key = key ^ (key >> 29)
        yield key
