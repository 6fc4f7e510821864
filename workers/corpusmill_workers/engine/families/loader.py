"""Turns a checkpoint's tensors into weights on a backend, and keeps the list of them."""

import torch
from torch import Tensor

from corpusmill_workers.engine.backend import Backend
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.settings import Scope
from corpusmill_workers.engine.transformer import ACTIVATIONS, Norm
from corpusmill_workers.engine.weights import Linear, Weight


class UnsupportedModelError(Exception):
    """The checkpoint needs something that only transformers implements."""


def known_activation(name: str) -> str:
    if name not in ACTIVATIONS:
        raise UnsupportedModelError(f"the {name} activation")
    return name


class Loader:
    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        self.checkpoint, self.backend = checkpoint, backend
        self.config = checkpoint.config
        self.weights: list[Weight] = []

    def weight(self, name: str, values: Tensor | None = None) -> Weight:
        values = self.checkpoint.tensor(name) if values is None else values
        self.weights.append(Weight(name, "all", self.backend.place(values)))
        return self.weights[-1]

    def norm(self, name: str, epsilon: float = 1e-5) -> Norm:
        return Norm(self.weight(f"{name}.weight"), self._bias(name), epsilon)

    def linear(self, scope: Scope, *names: str, transposed: bool = False) -> Linear:
        """Several names become one matrix, so that one product serves them all."""
        matrices = [self.checkpoint.tensor(f"{name}.weight") for name in names]
        values = matrices[0] if len(names) == 1 else torch.cat(matrices)
        values = values.T if transposed else values
        return self._listed(self.backend.linear(names[0], scope, values, self._bias(*names)))

    def head(self, embedding: Weight, bias: Weight | None = None) -> Linear:
        saved = self.checkpoint.tensors.get("lm_head.weight")
        tied = saved is None or torch.equal(self.backend.place(saved), embedding.values)
        return self._listed(
            self.backend.head(embedding if tied else self.weight("lm_head.weight"), bias)
        )

    def _listed(self, linear: Linear) -> Linear:
        self.weights.append(linear)
        return linear

    def _bias(self, *names: str) -> Weight | None:
        if f"{names[0]}.bias" not in self.checkpoint.tensors:
            return None
        parts = [self.checkpoint.tensor(f"{name}.bias") for name in names]
        return self.weight(f"{names[0]}.bias", torch.cat(parts))
