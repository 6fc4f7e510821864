"""T5, with ReLU or gated feed-forward layers, and mT5."""

import math

import torch
from torch import Tensor

from corpusmill_workers.engine.families.loader import Loader, known_activation
from corpusmill_workers.engine.settings import Scope
from corpusmill_workers.engine.transformer import Layer, Stack, Sublayer, Transformer
from corpusmill_workers.engine.weights import Weight

MAX_LENGTH = 512


def build(loader: Loader) -> Transformer:
    config = loader.config
    shared = loader.checkpoint.tensor(
        "shared.weight", "encoder.embed_tokens.weight", "lm_head.weight"
    )
    embedding = loader.weight("shared", shared)
    # The original T5 scales its output; 1.1, which untied the head, does not.
    scaled = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
    scaled = scaled and loader.checkpoint.model_type == "t5"
    return Transformer(
        encoder=_stack(loader, "encoder", embedding),
        decoder=_stack(loader, "decoder", embedding),
        head=loader.head(embedding),
        vocabulary_size=len(shared),
        max_length=MAX_LENGTH,
        head_scale=config["d_model"] ** -0.5 if scaled else 1.0,
    )


def _stack(loader: Loader, side: str, embedding: Weight) -> Stack:
    config = loader.config
    decoding = side == "decoder"
    scope: Scope = "decoder" if decoding else "layers"
    epsilon = config.get("layer_norm_epsilon", 1e-6)
    projection = config.get("feed_forward_proj", "relu")

    def sublayer(prefix: str, module: str, inward: list[str], outward: str) -> Sublayer:
        return Sublayer(
            loader.norm(f"{prefix}.layer_norm", epsilon),
            loader.linear(scope, *(f"{prefix}.{module}.{name}" for name in inward)),
            loader.linear(scope, f"{prefix}.{module}.{outward}"),
        )

    def layer(index: int) -> Layer:
        block = f"{side}.block.{index}.layer"
        last, gated = f"{block}.{2 if decoding else 1}", projection.startswith("gated-")
        built = Layer(
            sublayer(f"{block}.0", "SelfAttention", ["q", "k", "v"], "o"),
            sublayer(last, "DenseReluDense", ["wi_0" if gated else "wi"], "wo"),
        )
        if gated:
            built.feed_forward.gate = loader.linear(scope, f"{last}.DenseReluDense.wi_1")
        if decoding:
            cross = f"{block}.1.EncDecAttention"
            built.cross_attention = sublayer(f"{block}.1", "EncDecAttention", ["q"], "o")
            built.source_keys_and_values = loader.linear("layers", f"{cross}.k", f"{cross}.v")
        return built

    depth = (decoding and config.get("num_decoder_layers")) or config["num_layers"]
    bias_name = f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
    bias = loader.checkpoint.tensor(bias_name)
    farthest = config.get("relative_attention_max_distance", 128)
    return Stack(
        loader.backend,
        embedding,
        [layer(index) for index in range(depth)],
        heads=config["num_heads"],
        head_width=config["d_kv"],
        activation=known_activation(
            "gelu_new" if projection == "gated-gelu" else projection.removeprefix("gated-")
        ),
        norm_first=True,
        final_norm=loader.norm(f"{side}.final_layer_norm", epsilon),
        bucket_bias=loader.weight(bias_name, bias.T),
        bucket_of_distance=_buckets(len(bias), farthest, decoding).to(loader.backend.device),
    )


def _buckets(count: int, farthest: int, causal: bool) -> Tensor:
    """Near distances have a bucket each; far ones share buckets that widen geometrically."""
    ahead = torch.arange(-MAX_LENGTH, MAX_LENGTH + 1)
    each_way = count if causal else count // 2
    distance, near = ahead.abs(), each_way // 2
    share = torch.log(distance.clamp(min=near) / near) / math.log(farthest / near)
    far = (near + (share * (each_way - near)).long()).clamp(max=each_way - 1)
    bucket = torch.where(distance < near, distance, far)
    return bucket if causal else bucket + each_way * (ahead > 0)
