"""GPT-2: a decoder alone."""

from corpusmill_workers.engine.families.loader import (
    Loader,
    UnsupportedModelError,
    known_activation,
)
from corpusmill_workers.engine.transformer import Layer, Stack, Sublayer, Transformer


def build(loader: Loader) -> Transformer:
    config = loader.config
    if config.get("scale_attn_by_inverse_layer_idx") or not config.get("scale_attn_weights", True):
        raise UnsupportedModelError("GPT-2 with unusual attention scaling")
    epsilon = config["layer_norm_epsilon"]

    def sublayer(norm: str, inward: str, outward: str) -> Sublayer:
        return Sublayer(
            loader.norm(norm, epsilon),
            loader.linear("decoder", inward, transposed=True),
            loader.linear("decoder", outward, transposed=True),
        )

    layers = [
        Layer(
            sublayer(f"h.{index}.ln_1", f"h.{index}.attn.c_attn", f"h.{index}.attn.c_proj"),
            sublayer(f"h.{index}.ln_2", f"h.{index}.mlp.c_fc", f"h.{index}.mlp.c_proj"),
        )
        for index in range(config["n_layer"])
    ]
    embedding = loader.weight("wte.weight")
    head_width = config["n_embd"] // config["n_head"]
    decoder = Stack(
        loader.backend,
        embedding,
        layers,
        heads=config["n_head"],
        head_width=head_width,
        activation=known_activation(config["activation_function"]),
        norm_first=True,
        attention_scale=head_width**-0.5,
        positions=loader.weight("wpe.weight"),
        final_norm=loader.norm("ln_f", epsilon),
    )
    return Transformer(
        None, decoder, loader.head(embedding), len(embedding.values), config["n_positions"]
    )
