"""Passes over tokens that are all known in advance: sources, prompts and targets to score."""

from collections.abc import Iterator

import torch
from torch import Tensor

from corpusmill_workers.engine.backend import Span
from corpusmill_workers.engine.packing import Packed
from corpusmill_workers.engine.transformer import Context, Stack, Transformer


def encode(model: Transformer, sources: Packed, block: slice, cache: Tensor) -> None:
    """Fill the block's part of the cross-attention cache, which every beam and variant reads."""
    remember_source(model, encoder_states(model, sources, block), cache[:, block])


def encoder_states(model: Transformer, sources: Packed, block: slice) -> Tensor:
    assert model.encoder
    return read_whole(model.encoder, sources, block)


def read_whole(encoder: Stack, sources: Packed, block: slice) -> Tensor:
    """Each token attends to all of its own sequence."""
    backend, row = encoder.backend, sources.row[block]
    slot = torch.arange(len(row), device=row.device)
    shape = (1, len(row), encoder.cache_width)
    own = Context(
        torch.empty(shape, dtype=backend.cache_dtype, device=row.device),
        Span(sources.starts[row] - block.start, sources.lengths[row]),
    )
    return encoder(sources.tokens[block], sources.position[block], slot, own, None)


def remember_source(model: Transformer, states: Tensor, cache: Tensor) -> None:
    slot = torch.arange(len(states), device=states.device)
    for layer, layer_cache in zip(model.decoder.layers, cache, strict=True):
        assert layer.source_keys_and_values
        model.decoder.backend.remember(layer_cache, slot, layer.source_keys_and_values(states))


def read(
    model: Transformer,
    known: Packed,
    cache: Tensor,
    start: Tensor,
    stride: int,
    source: Context | None,
    already: Tensor | None = None,
) -> Iterator[tuple[slice, Tensor]]:
    """Run the decoder over `known`, filling `cache`; yields each block and its hidden states.

    `already` is how many tokens of each sequence came before these, and are in the cache.
    """
    for block in known.blocks(model.decoder.backend.block_tokens):
        row, position = known.row[block], known.position[block]
        if already is not None:
            position = position + already[row]
        own = Context(cache, Span(start[row], position + 1, stride))
        slot = own.span.start + position * stride
        context = source and select(source, row)
        yield block, model.decoder(known.tokens[block], position, slot, own, context)


def select(source: Context, rows: Tensor | slice) -> Context:
    span = Span(source.span.start[rows].contiguous(), source.span.length[rows].contiguous())
    return Context(source.cache, span)
