"""The one decode loop. Finished sentences leave it; their cache entries never move."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from corpusmill_workers.engine import passes
from corpusmill_workers.engine.backend import Span, Step
from corpusmill_workers.engine.echoes import Echoes, Said
from corpusmill_workers.engine.packing import CacheBuffer, Packed, offsets
from corpusmill_workers.engine.randomness import draw
from corpusmill_workers.engine.rules import Rules
from corpusmill_workers.engine.search import IMPOSSIBLE, choose
from corpusmill_workers.engine.settings import Output, Search
from corpusmill_workers.engine.state import State
from corpusmill_workers.engine.transformer import Context, Transformer
from corpusmill_workers.errors import NonFiniteScoreError


@dataclass
class Batch:
    numbers: Sequence[int]  # Each row's place among all the inputs, which keys its draws.
    prompts: Sequence[Sequence[int]]
    limits: Sequence[int]  # The last position that may hold a token.
    source: Context | None
    search: Search
    said: Said = ()


def lane_search(search: Search) -> Search:
    """A lane serves every temperature and penalty, which it takes from each batch."""
    return replace(
        search, temperature=float(search.temperature > 0), penalty=float(search.penalty > 0)
    )


class Lane:
    """The buffers and captured steps for decoding one batch after another."""

    def __init__(self, model: Transformer, rules: Rules, search: Search) -> None:
        self.backend = backend = model.decoder.backend
        self.rules, self.search = rules.for_search(search), lane_search(search)
        self.echoes = Echoes(backend.device)
        self.cache = CacheBuffer(backend, len(model.decoder.layers), model.decoder.cache_width)
        sentences = backend.padded(max(1, backend.max_rows // search.beam))
        self.state = State.allocate(sentences, search.beam, model.max_length + 1, backend.device)
        self._steps: dict[int, Step] = {}
        self._captured_with: tuple[object, ...] = ()

    def decode(self, model: Transformer, batch: Batch, key: int) -> list[Output]:
        self._begin(model, batch, key)
        source_cache = batch.source.cache if batch.source else None
        # A captured step is tied to the addresses that it read.
        read = self.cache.tensor, source_cache, self.echoes.table
        caches = [each for each in read if each is not None]
        addresses = (id(model), *((each.data_ptr(), each.shape) for each in caches))
        if addresses != self._captured_with:
            self._steps, self._captured_with = {}, addresses
        alive, finished = len(batch.prompts), []
        while alive:
            for _ in range(self.backend.steps_between_checks):
                self._run_step(model, source_cache, self.backend.padded(alive))
            leaving = self.state.done[:alive].nonzero()[:, 0]
            if len(leaving):
                finished.append(self._results(leaving))
                alive = self._close_gaps(alive, leaving)
        return self._outputs(batch, finished)

    def _begin(self, model: Transformer, batch: Batch, key: int) -> None:
        beam, device = self.search.beam, self.backend.device
        self.state.done.fill_(True)
        state = self.state[: len(batch.prompts)]
        prompts = Packed(batch.prompts, device)
        state.index.copy_(torch.arange(len(batch.prompts)))
        state.key.copy_(draw(torch.tensor(batch.numbers), key))
        state.temperature.fill_(batch.search.temperature or 1)
        state.penalty.fill_(batch.search.penalty)
        if batch.search.penalty:
            self.echoes.remember(batch.said)
        state.limit.copy_(torch.tensor(batch.limits))
        state.position.copy_(prompts.lengths - 1)
        # The first `beam` slots take the writes of sentences that are done.
        state.start.copy_((offsets(state.limit) + 1) * beam)
        cache = self.cache.reserve((sum(batch.limits) + 1) * beam)
        if batch.source:
            state.source_start.copy_(batch.source.span.start)
            state.source_length.copy_(batch.source.span.length)
            state.origin.zero_()  # A forced first token counts as generated.
        else:
            state.origin.copy_(state.position)
        for tensor in (state.done, state.overflowed, state.lineage, state.score):
            tensor.zero_()
        state.score[:, 1:] = IMPOSSIBLE  # The beams are still equal, so only one may grow.
        state.finished_scores.fill_(IMPOSSIBLE)
        state.history[prompts.row, :, prompts.position] = prompts.tokens[:, None].int()
        state.token.copy_(prompts.tokens[prompts.starts + state.position, None])
        known = Packed([prompt[:-1] for prompt in batch.prompts], device)
        for _ in passes.read(model, known, cache, state.start, beam, batch.source):
            pass

    def _run_step(self, model: Transformer, source_cache: Tensor | None, sentences: int) -> None:
        if sentences in self._steps:
            self._steps[sentences]()
        else:
            state, cache = self.state[:sentences], self.cache.tensor
            work = partial(
                step, model, self.rules, self.search, state, self.echoes, cache, source_cache
            )
            work()
            self._steps[sentences] = self.backend.capture(work, self._steps.values())

    def _results(self, rows: Tensor) -> list[Tensor]:
        state = self.state
        if self.search.beam > 1:
            result = (state.best, state.best_end, state.best_score)
        else:
            result = (state.history[:, 0], state.position, state.score[:, 0])
        return [each.index_select(0, rows) for each in (state.index, state.overflowed, *result)]

    def _close_gaps(self, alive: int, leaving: Tensor) -> int:
        staying = alive - len(leaving)
        last_rows = staying + (~self.state.done[staying:alive]).nonzero()[:, 0]
        if len(last_rows):
            self.state.move(last_rows, leaving[: len(last_rows)])
            self.state.done[staying:alive] = True
        return staying

    def _outputs(self, batch: Batch, finished: list[list[Tensor]]) -> list[Output]:
        index, overflowed, history, ends, scores = map(torch.cat, zip(*finished, strict=True))
        if overflowed.any() or not scores.isfinite().all():
            raise NonFiniteScoreError
        order = index.argsort()
        history, ends, scores = history[order, : max(batch.limits) + 1], ends[order], scores[order]
        if batch.search.penalty:
            scores += batch.search.penalty * self._repeats(batch, history, ends)
        rows = zip(history.cpu().numpy(), ends.tolist(), scores.tolist(), strict=True)
        outputs = []
        for (row, end, score), prompt, limit in zip(rows, batch.prompts, batch.limits, strict=True):
            ended = bool(row[end] == self.rules.end)
            cut_off = not ended or (self.rules.force_end and end == limit)
            outputs.append(Output(row[len(prompt) : end + (not ended)].tolist(), score, cut_off))
        return outputs

    def _repeats(self, batch: Batch, history: Tensor, ends: Tensor) -> Tensor:
        """What each output was charged for, which is no part of its probability."""
        rows, places = (torch.arange(size, device=ends.device) for size in history.shape)
        tokens = history[:, 1:]
        counts = self.echoes.count(rows, history, places[:-1].expand_as(tokens), tokens)
        first = ends.new_tensor(list(map(len, batch.prompts)))
        last = ends.minimum(ends.new_tensor(batch.limits) - int(self.rules.force_end))
        return (counts * (places[1:] >= first[:, None]) * (places[1:] <= last[:, None])).sum(1)


def step(
    model: Transformer,
    rules: Rules,
    search: Search,
    state: State,
    echoes: Echoes,
    cache: Tensor,
    source_cache: Tensor | None,
) -> None:
    """Read each hypothesis's last token and choose its next."""
    beam, done = search.beam, state.done

    def by_row(values: Tensor, when_done: int) -> Tensor:
        values = values.masked_fill(done, when_done)
        return values.repeat_interleave(beam) if beam > 1 else values

    start, position = by_row(state.start, 0), by_row(state.position, 0)
    slot, lineage = start + position * beam, None
    if beam > 1:
        own_beam = torch.arange(len(slot), device=slot.device) % beam
        lineage = state.lineage.flatten(0, 1)
        lineage.scatter_(1, position[:, None], own_beam[:, None].to(lineage.dtype))
        slot += own_beam
    own, source = Context(cache, Span(start, position + 1, beam, lineage)), None
    if source_cache is not None:
        span = Span(by_row(state.source_start, 0), by_row(state.source_length, 1))
        source = Context(source_cache, span)
    hidden = model.decoder(state.token.view(-1), position, slot, own, source)
    state.overflowed |= ~(hidden.view(len(done), -1).sum(1, dtype=torch.float32).isfinite() | done)
    choose(model, rules, search, state, echoes, hidden * model.head_scale)
