"""One transformer for every family, over tokens packed without padding.

The same pass encodes sources, reads prompts, scores given targets and takes a decoding step;
only the spans that the rows attend to differ.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import torch.nn.functional as F
from torch import Tensor

from corpusmill_workers.engine.backend import Backend, Span
from corpusmill_workers.engine.settings import Scope, Variant
from corpusmill_workers.engine.weights import Linear, Weight

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "gelu": F.gelu,
    "gelu_new": partial(F.gelu, approximate="tanh"),
    "gelu_pytorch_tanh": partial(F.gelu, approximate="tanh"),
    "silu": F.silu,
    "swish": F.silu,
}


@dataclass
class Norm:
    """Layer norm, or RMS norm where there is no bias."""

    gain: Weight
    bias: Weight | None
    epsilon: float

    def __call__(self, backend: Backend, x: Tensor) -> Tensor:
        if self.bias is None:
            return backend.rms_norm(x, self.gain.values, self.epsilon)
        return F.layer_norm(x, x.shape[-1:], self.gain.values, self.bias.values, self.epsilon)


@dataclass
class Sublayer:
    """Project, mix, project back, and add to the residual stream."""

    norm: Norm
    inward: Linear
    outward: Linear
    gate: Linear | None = None


@dataclass
class Layer:
    attention: Sublayer  # `inward` gives queries, keys and values side by side.
    feed_forward: Sublayer
    cross_attention: Sublayer | None = None
    source_keys_and_values: Linear | None = None


@dataclass
class Context:
    """A packed cache, shaped (layer, slot, keys and values), and each row's part of it."""

    cache: Tensor
    span: Span


@dataclass
class Stack:
    backend: Backend
    embedding: Weight
    layers: list[Layer]
    heads: int
    head_width: int
    activation: str
    norm_first: bool
    attention_scale: float = 1.0
    embedding_scale: float = 1.0
    positions: Weight | None = None
    embedding_norm: Norm | None = None
    final_norm: Norm | None = None
    bucket_bias: Weight | None = None  # T5's learnt bias for each head and bucket of distances.
    bucket_of_distance: Tensor | None = None

    @property
    def cache_width(self) -> int:
        return 2 * self.heads * self.head_width

    def __call__(
        self, tokens: Tensor, position: Tensor, slot: Tensor, own: Context, source: Context | None
    ) -> Tensor:
        """The hidden state of each token. Its keys and values go to `slot` of the own cache."""
        backend, x = self.backend, self._embed(tokens, position)
        bias = None
        if self.bucket_bias and self.bucket_of_distance is not None:
            bias = self.bucket_bias.values.index_select(1, self.bucket_of_distance)
        attend = partial(
            backend.attend, heads=self.heads, scale=self.attention_scale, position=position
        )
        for index, layer in enumerate(self.layers):
            projected = layer.attention.inward(self._enter(layer.attention, x))
            # An encoder needs each layer's keys only once, so its cache has a single layer.
            cache = own.cache[index % len(own.cache)]
            backend.remember(cache, slot, projected)
            x = self._leave(layer.attention, x, attend(projected, cache, own.span, bias=bias))
            if layer.cross_attention and source:
                query = layer.cross_attention.inward(self._enter(layer.cross_attention, x))
                mixed = attend(query, source.cache[index], source.span, bias=None)
                x = self._leave(layer.cross_attention, x, mixed)
            x = self._leave(layer.feed_forward, x, self._expand(layer.feed_forward, x))
        return self.final_norm(backend, x) if self.final_norm else x

    def _embed(self, tokens: Tensor, position: Tensor) -> Tensor:
        x = self.embedding.values.index_select(0, tokens)
        if self.embedding_scale != 1:
            x *= self.embedding_scale
        if self.positions:
            x += self.positions.values.index_select(0, position)
        return self.embedding_norm(self.backend, x) if self.embedding_norm else x

    def _enter(self, sublayer: Sublayer, x: Tensor) -> Tensor:
        return sublayer.norm(self.backend, x) if self.norm_first else x

    def _leave(self, sublayer: Sublayer, x: Tensor, mixed: Tensor) -> Tensor:
        sublayer.outward.add_to(x, mixed)
        return x if self.norm_first else sublayer.norm(self.backend, x)

    def _expand(self, sublayer: Sublayer, x: Tensor) -> Tensor:
        x = self._enter(sublayer, x)
        if self.activation == "relu":
            wide = sublayer.inward(x, relu=True)
        else:
            wide = ACTIVATIONS[self.activation](sublayer.inward(x))
        return wide.mul_(sublayer.gate(x)) if sublayer.gate else wide


@dataclass
class Transformer:
    encoder: Stack | None
    decoder: Stack
    head: Linear
    vocabulary_size: int
    max_length: int
    head_scale: float = 1.0
    weights: list[Weight] = field(default_factory=list)

    def clone(self, scope: Scope) -> Self:
        """A model with its own copy of the weights in `scope`, sharing all the others."""
        shared = [self.decoder.backend, *(w for w in self.weights if not w.is_in(scope))]
        return copy.deepcopy(self, {id(each): each for each in shared})

    def become(self, base: Self, variant: Variant) -> None:
        for own, original in zip(self.weights, base.weights, strict=True):
            if own is not original:
                own.become(original, variant)
