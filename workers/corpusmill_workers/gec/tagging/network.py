"""A tagger's BERT and its two heads, on the engine."""

import torch
from torch import Tensor

from corpusmill_workers.engine import passes
from corpusmill_workers.engine.backend import Backend
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.families import bert
from corpusmill_workers.engine.families.loader import Loader
from corpusmill_workers.engine.packing import Packed
from corpusmill_workers.engine.transformer import ACTIVATIONS
from corpusmill_workers.errors import NonFiniteScoreError

FILLING = "cls.predictions"


class Network:
    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        loader, config = Loader(checkpoint, backend), checkpoint.config
        self._backend, self._encoder = backend, bert.build(loader)
        self._classifier = [
            loader.weight(f"classifier.{each}").values for each in ("weight", "bias")
        ]
        self._dense = loader.linear("all", f"{FILLING}.transform.dense")
        self._activation = ACTIVATIONS[config["hidden_act"]]
        self._norm = loader.norm(f"{FILLING}.transform.LayerNorm", config["layer_norm_eps"])
        self._head = loader.head(self._encoder.embedding, loader.weight(f"{FILLING}.bias"))

    def read(self, inputs: list[list[int]]) -> list[Tensor]:
        """For each input, a state for each token."""
        if not inputs:
            return []
        packed = Packed(inputs, self._backend.device)
        blocks = packed.blocks(self._backend.block_tokens)
        work = [(self._encoder, packed, block) for block in blocks]
        states = torch.cat(self._backend.map(passes.read_whole, work))
        if not states.sum(1).isfinite().all():
            raise NonFiniteScoreError
        return list(states.split(packed.lengths.tolist()))

    def tag_logits(self, states: Tensor) -> Tensor:
        return torch.nn.functional.linear(states, *self._classifier).float().cpu()

    def filler_logits(self, states: Tensor) -> Tensor:
        hidden = self._norm(self._backend, self._activation(self._dense(states)))
        return self._head(hidden).float().cpu()
