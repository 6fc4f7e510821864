"""The probability that a BERT with one output gives to a sentence, or to a pair of them."""

from collections.abc import Sequence
from pathlib import Path

import tokenizers
import torch
import torch.nn.functional as F
from torch import Tensor

from corpusmill_workers.engine import passes
from corpusmill_workers.engine.backend import Backend
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.families import bert
from corpusmill_workers.engine.families.loader import Loader
from corpusmill_workers.engine.packing import Packed
from corpusmill_workers.errors import NonFiniteScoreError

Text = str | tuple[str, str]
LONGEST = 256  # Tokens that are read, of a sentence or of a pair.


class TextReader:
    """The tokens of a text, for training as for scoring."""

    def __init__(self, folder: Path) -> None:
        self._inner = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._inner.no_padding()
        self._inner.enable_truncation(LONGEST)
        self._inner.encode_special_tokens = True

    def __call__(self, texts: Sequence[Text]) -> list[list[int]]:
        return [each.ids for each in self._inner.encode_batch_fast(list(texts))]


class Classifier:
    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        self.backend, self._read = backend, TextReader(checkpoint.folder)
        self._encoder = bert.build(Loader(checkpoint, backend))
        dialect = bert.DIALECTS[checkpoint.model_type]
        self._pooler, self._output = (
            [checkpoint.tensor(f"{name}.{part}").float() for part in ("weight", "bias")]
            for name in (dialect.pooler, dialect.output)
        )

    def score(self, texts: Sequence[Text]) -> list[float]:
        if not texts:
            return []
        packed = Packed(self._read(texts), self.backend.device)

        def first_states(block: slice) -> Tensor:
            states = passes.read_whole(self._encoder, packed, block)
            return states[packed.position[block] == 0].to("cpu", torch.float32)

        blocks = [(block,) for block in packed.blocks(self.backend.block_tokens)]
        pooled = F.linear(torch.cat(self.backend.map(first_states, blocks)), *self._pooler).tanh()
        log_odds = F.linear(pooled, *self._output)[:, 0]
        if not log_odds.isfinite().all():
            raise NonFiniteScoreError
        return [round(each, 4) for each in log_odds.sigmoid().tolist()]
