"""BERTs as judges: of a sentence, by its first token, and of a pair, by matching their tokens."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import tokenizers
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from corpusmill_workers.engine import passes
from corpusmill_workers.engine.backend import Backend
from corpusmill_workers.engine.checkpoint import MATCHING_WEIGHTS, Checkpoint
from corpusmill_workers.engine.families import bert
from corpusmill_workers.engine.families.loader import Loader
from corpusmill_workers.engine.matching import Side, evidence
from corpusmill_workers.engine.packing import Packed
from corpusmill_workers.engine.tokenizer import for_plain_text
from corpusmill_workers.errors import NonFiniteScoreError

LONGEST = 256  # Tokens of a sentence that are read.


class TextReader:
    """The tokens of a text, for training as for scoring."""

    def __init__(self, folder: Path) -> None:
        saved = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._inner = for_plain_text(saved, LONGEST)

    def __call__(self, texts: Sequence[str]) -> list[list[int]]:
        return [each.ids for each in self._inner.encode_batch_fast(list(texts))]


class Judge(ABC):
    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        self.backend, self._read = backend, TextReader(checkpoint.folder)
        self._encoder = bert.build(Loader(checkpoint, backend))

    def _layer(self, checkpoint: Checkpoint, name: str) -> list[Tensor]:
        parts = (checkpoint.tensor(f"{name}.{part}") for part in ("weight", "bias"))
        return [each.to(self.backend.device, torch.float32) for each in parts]

    @abstractmethod
    def _log_odds(self, states: Tensor, packed: Packed) -> Tensor: ...

    def _score(self, groups: Sequence[Sequence[list[int]]]) -> list[float]:
        """A probability for each group of sentences. Those of like length share a pass."""
        blocks: list[list[int]] = []
        used = self.backend.block_tokens
        for place in sorted(range(len(groups)), key=lambda each: sum(map(len, groups[each]))):
            if used >= self.backend.block_tokens:
                blocks.append([])
                used = 0
            blocks[-1].append(place)
            used += sum(map(len, groups[place]))

        def in_lane(block: list[int]) -> list[float]:
            packed = Packed([ids for place in block for ids in groups[place]], self.backend.device)
            states = passes.read_whole(self._encoder, packed, slice(0, len(packed.tokens)))
            if not (log_odds := self._log_odds(states.float(), packed)).isfinite().all():
                raise NonFiniteScoreError
            return log_odds.sigmoid().tolist()

        scores: dict[int, float] = {}
        for block, found in zip(blocks, self.backend.map(in_lane, zip(blocks)), strict=True):
            scores.update(zip(block, found, strict=True))
        return [round(scores[place], 4) for place in range(len(groups))]


class SentenceJudge(Judge):
    """A sequence classifier with one output."""

    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        super().__init__(checkpoint, backend)
        dialect = bert.DIALECTS[checkpoint.model_type]
        self._pooler, self._output = (
            self._layer(checkpoint, name) for name in (dialect.pooler, dialect.output)
        )

    def score(self, texts: Sequence[str]) -> list[float]:
        return self._score([[ids] for ids in self._read(texts)])

    def _log_odds(self, states: Tensor, packed: Packed) -> Tensor:
        pooled = F.linear(states[packed.starts], *self._pooler).tanh()
        return F.linear(pooled, *self._output)[:, 0]


class PairJudge(Judge):
    """A token classifier that marks misplaced words, with `matching`'s weights in its config."""

    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        super().__init__(checkpoint, backend)
        self._marker = self._layer(checkpoint, "classifier")
        self._weights = torch.tensor(checkpoint.config[MATCHING_WEIGHTS], device=backend.device)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        sides = (self._read([pair[side] for pair in pairs]) for side in (0, 1))
        return self._score(list(zip(*sides, strict=True)))

    def _log_odds(self, states: Tensor, packed: Packed) -> Tensor:
        padded = pad_sequence(list(states.split(packed.lengths.tolist())), batch_first=True)
        mask = torch.arange(padded.shape[1], device=padded.device) < packed.lengths[:, None]
        both = Side(padded, F.linear(padded, *self._marker)[..., 0], mask)
        return evidence(both.rows(slice(0, None, 2)), both.rows(slice(1, None, 2))) @ self._weights
