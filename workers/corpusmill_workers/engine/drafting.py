"""Greedy decoding that checks a draft several tokens a step.

A token is kept only if the model chose it, given tokens that it also chose, so a draft changes
the number of steps and never the result. The exception is asked for: where a screen has no doubt
of a token, it is copied unchecked.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress
from typing import NamedTuple

import torch
from torch import Tensor

from corpusmill_workers.engine import passes
from corpusmill_workers.engine.backend import Span
from corpusmill_workers.engine.packing import CacheBuffer, Packed, offsets
from corpusmill_workers.engine.rules import Rules
from corpusmill_workers.engine.transformer import Context, Transformer
from corpusmill_workers.errors import NonFiniteScoreError

# Given the inputs' numbers, their encoder states end to end and their lengths: the places in each
# that are in doubt. An input with none is not decoded.
Screen = Callable[[list[int], Tensor, Tensor], list[Collection[int]]]

FEWEST_GUESSES, MOST_GUESSES = 6, 16
CONFIRMING = 4  # Tokens that are checked after the output seems to skip part of the draft.
REACH = 8  # How far along the draft to look for the place where the output rejoins it.


class Buffers(NamedTuple):
    """They outlive a batch, since mapping fresh memory costs as much as the decoder's work."""

    source: CacheBuffer
    own: CacheBuffer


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
    doubted: Collection[int] | None = None  # Places in `source`. None stands for all.
    cursor: int = 0  # In `expected`, the guess at what comes next.
    anchor: int = 0  # Where the cursor last was when it proved right.
    on_course: bool = True
    wary: range = range(0)  # Places in `expected` that are checked, in doubt or not.

    def checks(self, guesses: int) -> list[int]:
        """After how many guessed tokens the model is asked for the next."""
        room = min(guesses, self.limit - len(self.tokens), len(self.expected) - self.cursor)
        ahead = range(1, room + 1) if self.on_course else ()
        return [0, *(count for count in ahead if self._is_doubted(self.cursor + count))]

    def unread(self, guesses: int) -> list[int]:
        """The tokens that the decoder has yet to read, then guesses at those that follow."""
        return [*self.tokens[self.cached :], *self.expected[self.cursor : self.cursor + guesses]]

    def accept(self, choices: dict[int, tuple[int, float]], end: int) -> bool:
        """Take the choices, by check, up to the first departure. Returns whether to go on."""
        for count in range(max(choices) + 1):
            token, score = choices.get(count) or (self.expected[self.cursor], 0.0)
            self.cached = len(self.tokens)
            if not self._write(token, score, end):
                return False
            if not self._follow(token):
                return True
        return self.copy_undoubted(end)

    def copy_undoubted(self, end: int) -> bool:
        """Returns whether to go on."""
        while not self._is_doubted(self.cursor):
            token = self.expected[self.cursor] if self.cursor < len(self.expected) else end
            if not self._write(token, 0.0, end):
                return False
            self.anchor = self.cursor = self.cursor + 1
        return True

    def _is_doubted(self, place: int) -> bool:
        # The source closes with the draft and one token more, which stands for the end.
        opening = len(self.source) - len(self.expected) - 1
        return self.doubted is None or place in self.wary or opening + place in self.doubted

    def _write(self, token: int, score: float, end: int) -> bool:
        self.tokens.append(token)
        self.scores.append(score)
        return token != end and len(self.tokens) <= self.limit

    def _follow(self, token: int) -> bool:
        """Move the cursor past the token. Returns whether the cursor had foretold it."""
        ahead = self.expected[self.anchor : self.anchor + REACH]
        if token not in ahead:
            self.on_course, self.cursor = False, self.anchor
            return False
        place = self.anchor + ahead.index(token)
        foretold = self.on_course and place == self.cursor
        self.on_course, self.cursor = True, place + 1
        if foretold:
            self.anchor = self.cursor
        elif place > self.anchor:
            # The token may be an insertion that only looks like a later one. Copying on from
            # there would drop the words between, so the model must confirm the skip.
            self.wary = range(self.cursor, min(self.cursor + CONFIRMING, len(self.expected) + 1))
        return foretold

    def revision(self, rules: Rules) -> Revision:
        if not math.isfinite(sum(self.scores)):
            raise NonFiniteScoreError
        forced = rules.force_end and len(self.tokens) > self.limit
        ended = self.tokens[-1] == rules.end
        tokens = self.tokens[len(rules.prompt) : len(self.tokens) - (ended or forced)]
        return Revision(tokens, self.scores, forced or not ended)


def revise(
    model: Transformer, rules: Rules, drafts: list[Draft], screen: Screen | None, buffers: Buffers
) -> dict[int, Revision]:
    backend = model.decoder.backend
    drafts, source = _encode(model, drafts, screen, buffers.source)
    for draft in drafts:
        draft.tokens = list(rules.prompt)
    limits = torch.tensor([draft.limit for draft in drafts], device=backend.device).long()
    cache, start = buffers.own.reserve(int(limits.sum())), offsets(limits)
    alive = [row for row, draft in enumerate(drafts) if draft.copy_undoubted(rules.end)]
    while alive:
        # A wrong guess wastes the work on those after it, which costs least when rows are few.
        guesses = max(FEWEST_GUESSES, min(MOST_GUESSES, backend.block_tokens // len(alive)))
        checks = [drafts[row].checks(guesses) for row in alive]
        unread = [drafts[row].unread(own[-1]) for row, own in zip(alive, checks, strict=True)]
        rows = torch.tensor(alive, device=backend.device)
        cached = torch.tensor([drafts[row].cached for row in alive], device=backend.device)
        known, context = Packed(unread, backend.device), passes.select(source, rows)
        blocks = passes.read(model, known, cache, start[rows], 1, context, cached)
        ends = zip(accumulate(map(len, unread)), checks, strict=True)
        asked = [end - 1 - own[-1] + count for end, own in ends for count in own]
        choices = _choose(model, rules, torch.cat([hidden for _, hidden in blocks])[asked])
        alive = [
            row
            for row, own in zip(alive, checks, strict=True)
            if drafts[row].accept({count: next(choices) for count in own}, rules.end)
        ]
    return {draft.number: draft.revision(rules) for draft in drafts}


def _choose(model: Transformer, rules: Rules, hidden: Tensor) -> Iterator[tuple[int, float]]:
    backend = model.decoder.backend
    for part in (hidden * model.head_scale).split(2 * backend.max_rows):
        values, ids = backend.best(model.head, part, 1, rules.banned, rules.renormalise)
        scores = values[:, 0].masked_fill(~part.sum(1).isfinite(), math.nan)
        yield from zip(ids[:, 0].tolist(), scores.tolist(), strict=True)


def _encode(
    model: Transformer, drafts: list[Draft], screen: Screen | None, buffer: CacheBuffer
) -> tuple[list[Draft], Context]:
    backend = model.decoder.backend
    packed = Packed([draft.source for draft in drafts], backend.device)
    wanted, parts = list[bool](), []
    for block in packed.blocks(backend.block_tokens):
        states, row = passes.encoder_states(model, packed, block), packed.row[block]
        rows = slice(int(row[0]), int(row[-1]) + 1)
        if screen:
            found = screen([draft.number for draft in drafts[rows]], states, packed.lengths[rows])
            for draft, places in zip(drafts[rows], found, strict=True):
                draft.doubted = places
        wanted += [draft.doubted is None or bool(draft.doubted) for draft in drafts[rows]]
        parts.append(states[torch.tensor(wanted[rows], device=row.device)[row - rows.start]])
    drafts, states = list(compress(drafts, wanted)), torch.cat(parts)
    lengths = packed.lengths[torch.tensor(wanted, device=backend.device)]
    cache = buffer.reserve(len(states))
    for first in range(0, len(states), backend.block_tokens):
        block = slice(first, first + backend.block_tokens)
        passes.remember_source(model, states[block], cache[:, block])
    return drafts, Context(cache, Span(offsets(lengths), lengths))
