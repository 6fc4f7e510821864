"""BART and its kin: Marian, mBART, M2M100 and NLLB."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from corpusmill_workers.engine.families.loader import Loader, known_activation
from corpusmill_workers.engine.settings import Scope
from corpusmill_workers.engine.transformer import Layer, Stack, Sublayer, Transformer
from corpusmill_workers.engine.weights import Weight

MAX_LENGTH = 512


class Dialect(NamedTuple):
    norm_first: bool
    learnt_positions: bool  # These models also normalise their embeddings.


DIALECTS = {
    "bart": Dialect(norm_first=False, learnt_positions=True),
    "mbart": Dialect(norm_first=True, learnt_positions=True),
    "marian": Dialect(norm_first=False, learnt_positions=False),
    "m2m_100": Dialect(norm_first=True, learnt_positions=False),
}


def build(loader: Loader) -> Transformer:
    checkpoint, config = loader.checkpoint, loader.config
    sides = ["encoder.embed_tokens.weight", "decoder.embed_tokens.weight"]
    if config.get("share_encoder_decoder_embeddings", True) and config.get(
        "tie_word_embeddings", True
    ):
        source = target = loader.weight(
            "shared", checkpoint.tensor("shared.weight", *sides, "lm_head.weight")
        )
    else:
        source, target = (
            loader.weight(name, checkpoint.tensor(name, "shared.weight", "lm_head.weight"))
            for name in sides
        )
    bias = checkpoint.tensors.get("final_logits_bias")
    length = min(MAX_LENGTH, config["max_position_embeddings"])
    return Transformer(
        encoder=_stack(loader, "encoder", source, length),
        decoder=_stack(loader, "decoder", target, length),
        head=loader.head(target, None if bias is None else loader.weight("logits", bias[0])),
        vocabulary_size=len(target.values),
        max_length=length,
    )


def _stack(loader: Loader, side: str, embedding: Weight, length: int) -> Stack:
    config = loader.config
    dialect = DIALECTS[loader.checkpoint.model_type]
    scope: Scope = "decoder" if side == "decoder" else "layers"
    width, heads = config["d_model"], config[f"{side}_attention_heads"]

    def attention(name: str, inward: str) -> Sublayer:
        return Sublayer(
            loader.norm(f"{name}_layer_norm"),
            loader.linear(scope, *(f"{name}.{part}_proj" for part in inward)),
            loader.linear(scope, f"{name}.out_proj"),
        )

    def layer(prefix: str) -> Layer:
        feed_forward = Sublayer(
            loader.norm(f"{prefix}.final_layer_norm"),
            loader.linear(scope, f"{prefix}.fc1"),
            loader.linear(scope, f"{prefix}.fc2"),
        )
        built = Layer(attention(f"{prefix}.self_attn", "qkv"), feed_forward)
        if side == "decoder":
            cross = f"{prefix}.encoder_attn"
            built.cross_attention = attention(cross, "q")
            built.source_keys_and_values = loader.linear(
                "layers", f"{cross}.k_proj", f"{cross}.v_proj"
            )
        return built

    stack = Stack(
        loader.backend,
        embedding,
        [layer(f"{side}.layers.{index}") for index in range(config[f"{side}_layers"])],
        heads=heads,
        head_width=width // heads,
        activation=known_activation(config["activation_function"]),
        norm_first=dialect.norm_first,
        attention_scale=(width // heads) ** -0.5,
        embedding_scale=math.sqrt(width) if config.get("scale_embedding") else 1.0,
        final_norm=loader.norm(f"{side}.layer_norm") if dialect.norm_first else None,
    )
    name = f"{side}.embed_positions.weight"
    if dialect.learnt_positions:
        # fairseq reserved the first two rows for padding.
        stack.positions = loader.weight(name, loader.checkpoint.tensor(name)[2:])
        stack.embedding_norm = loader.norm(f"{side}.layernorm_embedding")
    else:
        # Not a parameter, so the loader must not list it for masking.
        stack.positions = Weight(name, "all", loader.backend.place(_sinusoids(loader, length)))
    return stack


def _sinusoids(loader: Loader, length: int) -> Tensor:
    half = loader.config["d_model"] // 2
    if loader.checkpoint.model_type == "marian":
        first, steps = 0, half
    else:
        first, steps = loader.config["pad_token_id"] + 1, half - 1
    frequency = 10_000 ** (-torch.arange(half, dtype=torch.float64) / steps)
    angle = torch.arange(first, first + length)[:, None] * frequency
    return torch.cat([angle.sin(), angle.cos()], 1)
