"""Greedy decoding that checks a draft several tokens a step.

A token is kept only if the model chose it, given tokens that it also chose, so a draft changes
the number of steps and never the result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import torch
from torch import Tensor

from corpusmill_workers.engine import passes
from corpusmill_workers.engine.backend import Span
from corpusmill_workers.engine.packing import Packed, offsets
from corpusmill_workers.engine.rules import Rules
from corpusmill_workers.engine.transformer import Context, Transformer
from corpusmill_workers.errors import NonFiniteScoreError

# Given the inputs' numbers, their encoder states end to end and their lengths: which to decode.
Screen = Callable[[list[int], Tensor, Tensor], list[bool]]

FEWEST_GUESSES, MOST_GUESSES = 6, 16
REACH = 8  # How far along the draft to look for the place where the output rejoins it.


class Revision(NamedTuple):
    tokens: list[int]  # Without the prompt and the end token.
    log_probabilities: list[float]  # Of each token, then of the end token.
    cut_off: bool


@dataclass
class Draft:
    number: int
    source: Sequence[int]
    expected: Sequence[int]
    limit: int  # The last position that may hold a token.
    tokens: list[int] = field(default_factory=list)  # The prompt, then the output.
    scores: list[float] = field(default_factory=list)
    cached: int = 0
    cursor: int = 0  # In `expected`.
    on_course: bool = True

    def unread(self, guesses: int) -> list[int]:
        """The tokens that the decoder has yet to read, then guesses at those that follow."""
        count = min(guesses, self.limit - len(self.tokens)) if self.on_course else 0
        return [*self.tokens[self.cached :], *self.expected[self.cursor : self.cursor + count]]

    def accept(self, chosen: list[int], scores: list[float], end: int) -> bool:
        """Take the model's choices up to its first departure. Returns whether to go on."""
        given = len(self.tokens) - self.cached - 1
        for token, score in zip(chosen[given:], scores[given:], strict=True):
            self.cached = len(self.tokens)
            self.tokens.append(token)
            self.scores.append(score)
            if token == end or len(self.tokens) > self.limit:
                return False
            ahead = self.expected[self.cursor : self.cursor + REACH]
            self.on_course = token in ahead
            self.cursor += ahead.index(token) + 1 if self.on_course else 0
            if not ahead or token != ahead[0]:
                break
        return True

    def revision(self, rules: Rules) -> Revision:
        if not math.isfinite(sum(self.scores)):
            raise NonFiniteScoreError
        forced = rules.force_end and len(self.tokens) > self.limit
        ended = self.tokens[-1] == rules.end
        tokens = self.tokens[len(rules.prompt) : len(self.tokens) - (ended or forced)]
        return Revision(tokens, self.scores, forced or not ended)


def revise(
    model: Transformer, rules: Rules, drafts: list[Draft], screen: Screen | None
) -> dict[int, Revision]:
    backend = model.decoder.backend
    drafts, source = _encode(model, drafts, screen)
    for draft in drafts:
        draft.tokens = list(rules.prompt)
    limits = torch.tensor([draft.limit for draft in drafts], device=backend.device).long()
    cache, start = _new_cache(model, int(limits.sum())), offsets(limits)
    alive = list(range(len(drafts)))
    while alive:
        # A wrong guess wastes the work on those after it, which costs least when rows are few.
        guesses = max(FEWEST_GUESSES, min(MOST_GUESSES, backend.block_tokens // len(alive)))
        unread = [drafts[row].unread(guesses) for row in alive]
        rows = torch.tensor(alive, device=backend.device)
        cached = torch.tensor([drafts[row].cached for row in alive], device=backend.device)
        known, context = Packed(unread, backend.device), passes.select(source, rows)
        chosen, scores = list[int](), list[float]()
        for _, hidden in passes.read(model, known, cache, start[rows], 1, context, cached):
            for part in (hidden * model.head_scale).split(2 * backend.max_rows):
                values, ids = backend.best(model.head, part, 1, rules.banned, rules.renormalise)
                chosen += ids[:, 0].tolist()
                scores += values[:, 0].masked_fill(~part.sum(1).isfinite(), math.nan).tolist()
        spans = zip(alive, known.starts.tolist(), map(len, unread), strict=True)
        alive = [
            row
            for row, at, count in spans
            if drafts[row].accept(chosen[at : at + count], scores[at : at + count], rules.end)
        ]
    return {draft.number: draft.revision(rules) for draft in drafts}


def _encode(
    model: Transformer, drafts: list[Draft], screen: Screen | None
) -> tuple[list[Draft], Context]:
    backend = model.decoder.backend
    packed = Packed([draft.source for draft in drafts], backend.device)
    wanted, parts = list[bool](), []
    for block in packed.blocks(backend.block_tokens):
        states, row = passes.encoder_states(model, packed, block), packed.row[block]
        rows = slice(int(row[0]), int(row[-1]) + 1)
        numbers = [draft.number for draft in drafts[rows]]
        wanted += screen(numbers, states, packed.lengths[rows]) if screen else [True] * len(numbers)
        parts.append(states[torch.tensor(wanted[rows], device=row.device)[row - rows.start]])
    drafts, states = list(compress(drafts, wanted)), torch.cat(parts)
    lengths = packed.lengths[torch.tensor(wanted, device=backend.device)]
    cache = _new_cache(model, len(states))
    for first in range(0, len(states), backend.block_tokens):
        block = slice(first, first + backend.block_tokens)
        passes.remember_source(model, states[block], cache[:, block])
    return drafts, Context(cache, Span(offsets(lengths), lengths))


def _new_cache(model: Transformer, slots: int) -> Tensor:
    decoder = model.decoder
    return decoder.backend.new_cache(len(decoder.layers), slots, decoder.cache_width)
