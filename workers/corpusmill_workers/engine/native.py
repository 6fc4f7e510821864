"""Batches the inputs, encodes each batch once and decodes it with every variant."""

from collections.abc import Iterator, Sequence
from queue import SimpleQueue

import torch

from corpusmill_workers.engine import drafting, passes
from corpusmill_workers.engine.backend import Backend, Span
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.decoding import Batch, Lane, lane_search
from corpusmill_workers.engine.families import load_transformer
from corpusmill_workers.engine.memory import shrink_on_exhaustion
from corpusmill_workers.engine.packing import CacheBuffer, Packed
from corpusmill_workers.engine.randomness import derive_key
from corpusmill_workers.engine.rules import Rules
from corpusmill_workers.engine.settings import Output, Scope, Search, Variant, output_limit
from corpusmill_workers.engine.transformer import Context, Transformer

Tokens = Sequence[int]
SCORING_ROWS = 256  # Rows of full logits held at once.
SCREENED_ROWS = 2  # Inputs in a batch for each one that a screen is expected to let through.


class Engine:
    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        self.backend = backend
        self.model = load_transformer(checkpoint, backend)
        self.rules = Rules.read(checkpoint, self.model.vocabulary_size, backend.device)
        self.max_length = self.model.max_length
        self._clones: dict[tuple[Scope, int], Transformer] = {}
        self._drop_buffers()

    def generate(
        self,
        inputs: Sequence[Tokens],
        search: Search = Search(),
        variants: Sequence[Variant] = (Variant(),),
        scope: Scope = "decoder",
        prompt: Tokens | None = None,
    ) -> list[list[Output]]:
        """Translate `inputs`, starting from `prompt`; a decoder-only model continues them."""
        self._check_lengths(inputs)
        seq2seq = self.model.encoder is not None
        prompts = [prompt or self.rules.prompt] * len(inputs) if seq2seq else inputs
        limits = [
            min(
                (0 if seq2seq else len(ids) - 1) + output_limit(len(ids), search),
                self.max_length - 1,
            )
            for ids in inputs
        ]
        whole = Batch(range(len(inputs)), prompts, limits, None, search)
        outputs: list[dict[int, Output]] = [{} for _ in variants]

        def run(rows: Sequence[int]) -> None:
            decoded = self._decode(inputs, whole, rows, variants, scope)
            for variant, shard, results in decoded:
                outputs[variant].update(zip(shard, results, strict=True))

        slots = [limit * search.beam + len(ids) for ids, limit in zip(inputs, limits, strict=True)]
        # Variants are spread over the lanes first; lanes that are left share out the rows.
        at_once = 1 if search.penalty else len(variants)
        shards = self.backend.lanes // at_once if self.backend.batch_invariant else 1
        for rows in self._batches(slots, self.backend.max_rows // search.beam, max(1, shards)):
            shrink_on_exhaustion(run, rows, self._drop_buffers)
        return [[each[row] for row in whole.numbers] for each in outputs]

    def score(
        self, inputs: Sequence[Tokens], targets: Sequence[Tokens], prompt: Tokens | None = None
    ) -> list[float]:
        """The log-probability of each target, followed by the end token, given its input."""
        prompts = [prompt or self.rules.prompt] * len(inputs) if self.model.encoder else inputs
        known = [[*first, *rest] for first, rest in zip(prompts, targets, strict=True)]
        self._check_lengths([*inputs, *known])
        totals = torch.zeros(len(inputs), dtype=torch.float64)

        def run(rows: Sequence[int]) -> None:
            source = self._encode(self.model, [inputs[row] for row in rows], 0)
            shards = self._shards(len(rows), self.backend.lanes)
            work = [
                (
                    [known[row] for row in rows[part]],
                    [len(prompts[row]) for row in rows[part]],
                    source and passes.select(source, part),
                )
                for part in shards
            ]
            for part, scores in zip(shards, self.backend.map(self._score, work), strict=True):
                totals[list(rows[part])] = scores

        slots = [len(ids) + len(target) for ids, target in zip(inputs, known, strict=True)]
        for rows in self._batches(slots, self.backend.max_rows, 1):
            shrink_on_exhaustion(run, rows, self._drop_buffers)
        return totals.tolist()

    def revise(
        self,
        inputs: Sequence[Tokens],
        drafts: Sequence[Tokens],
        screen: drafting.Screen | None = None,
    ) -> list[drafting.Revision | None]:
        """Greedy decoding, which is quicker where the outputs resemble `drafts`.

        `screen` sees the encoder's states, and the inputs that it turns away get None.
        """
        self._check_lengths(inputs)
        limits = [min(output_limit(len(ids), Search()), self.max_length - 1) for ids in inputs]
        revisions: dict[int, drafting.Revision] = {}

        def in_lane(rows: Sequence[int], buffers: drafting.Buffers) -> None:
            sentences = [drafting.Draft(row, inputs[row], drafts[row], limits[row]) for row in rows]
            revisions.update(drafting.revise(self.model, self.rules, sentences, screen, buffers))

        def run(rows: Sequence[int]) -> None:
            shards = [rows[part] for part in self._shards(len(rows), self.backend.lanes)]
            self.backend.map(in_lane, zip(shards, self._draft_buffers, strict=False))

        slots = [len(ids) + limit for ids, limit in zip(inputs, limits, strict=True)]
        most = self.backend.max_rows * (SCREENED_ROWS if screen else 1)
        for rows in self._batches(slots, most, self.backend.lanes):
            shrink_on_exhaustion(run, rows, self._drop_buffers)
        return [revisions.get(row) for row in range(len(inputs))]

    def encoder_states(self, inputs: Sequence[Tokens]) -> list[torch.Tensor]:
        """For each input, a row for each token, in bf16 on the host."""
        self._check_lengths(inputs)
        packed = Packed(inputs, self.backend.device)

        def in_lane(block: slice) -> torch.Tensor:
            return passes.encoder_states(self.model, packed, block).to("cpu", torch.bfloat16)

        blocks = [(block,) for block in packed.blocks(self.backend.block_tokens)]
        states = self.backend.map(in_lane, blocks)
        return list(torch.cat(states).split(packed.lengths.tolist())) if states else []

    def _score(
        self, known: list[list[int]], given: list[int], source: Context | None
    ) -> torch.Tensor:
        model, device = self.model, self.backend.device
        packed = Packed(known, device)
        wanted = Packed([[*tokens[1:], self.rules.end] for tokens in known], device).tokens
        cache, scores = self._new_cache().reserve(len(wanted)), []
        for block, hidden in passes.read(model, packed, cache, packed.starts, 1, source):
            pieces = zip(hidden.split(SCORING_ROWS), wanted[block].split(SCORING_ROWS), strict=True)
            for states, tokens in pieces:
                logits = model.head(states * model.head_scale).float()
                scores.append(logits.log_softmax(-1).gather(1, tokens[:, None])[:, 0])
        row, position = packed.row.cpu(), packed.position.cpu()
        counted = torch.cat(scores).cpu().double() * (position + 1 >= torch.tensor(given)[row])
        return counted.new_zeros(len(known)).index_add_(0, row, counted)

    def _check_lengths(self, sequences: Sequence[Tokens]) -> None:
        if not all(0 < len(ids) < self.max_length for ids in sequences):
            raise ValueError(f"Each sequence must have 1 to {self.max_length - 1} tokens.")

    def _batches(self, slots: Sequence[int], rows: int, shards: int) -> Iterator[list[int]]:
        """Equal runs of similar length, so that a batch's rows finish at about the same step."""
        decoder = self.model.decoder
        slot_bytes = len(decoder.layers) * decoder.cache_width * self.backend.cache_dtype.itemsize
        room = self.backend.cache_bytes // slot_bytes * shards
        count = -(-len(slots) // (max(1, rows) * shards))
        batch: list[int] = []
        used = 0
        for row in sorted(range(len(slots)), key=slots.__getitem__, reverse=True):
            if batch and (used + slots[row] > room or len(batch) * count >= len(slots)):
                yield batch
                batch, used = [], 0
            batch.append(row)
            used += slots[row]
        if batch:
            yield batch

    def _shards(self, rows: int, lanes: int) -> list[slice]:
        """Interleaved, so that each is as much work as the next."""
        count = min(rows, lanes) if self.backend.batch_invariant else 1
        return [slice(first, None, count) for first in range(count)]

    def _decode(
        self,
        inputs: Sequence[Tokens],
        whole: Batch,
        rows: Sequence[int],
        variants: Sequence[Variant],
        scope: Scope,
    ) -> Iterator[tuple[int, Sequence[int], list[Output]]]:
        lanes, sources = self.backend.lanes, [inputs[row] for row in rows]
        shares_encoder = scope == "decoder" or not any(each.drop_rate for each in variants)
        shared = self._encode(self.model, sources, 0) if shares_encoder else None
        at_once = 1 if whole.search.penalty else lanes
        said: dict[int, list[Tokens]] = {row: [] for row in rows}
        for first in range(0, len(variants), at_once):
            wave = list(enumerate(variants[first : first + at_once]))
            models = self.backend.map(self._masked, [(scope, *each) for each in wave])
            labels, work = [], []
            for (place, variant), model in zip(wave, models, strict=True):
                source = shared or self._encode(model, sources, place)
                for part in self._shards(len(rows), lanes // len(wave)):
                    batch = Batch(
                        rows[part],
                        [whole.prompts[row] for row in rows[part]],
                        [whole.limits[row] for row in rows[part]],
                        source and passes.select(source, part),
                        whole.search,
                        [said[row] for row in rows[part]],
                    )
                    labels.append((first + place, rows[part]))
                    work.append((model, batch, derive_key(variant.seed, "sampling")))
            for label, outputs in zip(labels, self.backend.map(self._in_lane, work), strict=True):
                yield *label, outputs
                if whole.search.penalty:
                    for row, output in zip(label[1], outputs, strict=True):
                        said[row].append([*whole.prompts[row], *output.tokens, self.rules.end])

    def _masked(self, scope: Scope, place: int, variant: Variant) -> Transformer:
        if not variant.drop_rate:
            return self.model
        if (scope, place) not in self._clones:
            self._clones[scope, place] = self.model.clone(scope)
        self._clones[scope, place].become(self.model, variant)
        return self._clones[scope, place]

    def _encode(self, model: Transformer, sources: Sequence[Tokens], place: int) -> Context | None:
        if model.encoder is None:
            return None
        packed, backend = Packed(sources, self.backend.device), self.backend
        cache = self._source_caches[place].reserve(len(packed.tokens))
        blocks = packed.blocks(backend.block_tokens)
        backend.map(passes.encode, [(model, packed, block, cache) for block in blocks])
        return Context(cache, Span(packed.starts, packed.lengths))

    def _in_lane(self, model: Transformer, batch: Batch, key: int) -> list[Output]:
        lane = self._idle_lanes.get()
        try:
            if lane is None or lane.search != lane_search(batch.search):
                lane = None  # Free its buffers before the new lane makes its own.
                lane = Lane(model, self.rules, batch.search)
            return lane.decode(model, batch, key)
        finally:
            self._idle_lanes.put(lane)

    def _new_cache(self) -> CacheBuffer:
        decoder = self.model.decoder
        return CacheBuffer(self.backend, len(decoder.layers), decoder.cache_width)

    def _drop_buffers(self) -> None:
        self._source_caches = [self._new_cache() for _ in range(self.backend.lanes)]
        self._draft_buffers = [
            drafting.Buffers(each, self._new_cache()) for each in self._source_caches
        ]
        self._idle_lanes: SimpleQueue[Lane | None] = SimpleQueue()
        for _ in range(self.backend.lanes):
            self._idle_lanes.put(None)
        self.backend.release_memory()
