"""BERT and RoBERTa with a head that classifies a sequence: an encoder alone."""

from typing import NamedTuple

from corpusmill_workers.engine.checkpoint import ROBERTAS
from corpusmill_workers.engine.families.loader import Loader, known_activation
from corpusmill_workers.engine.transformer import Layer, Stack, Sublayer


class Dialect(NamedTuple):
    prefix: str
    pooler: str
    output: str
    counts_from_padding: bool  # Its first position follows the padding token's id.


ROBERTA = Dialect("roberta", "classifier.dense", "classifier.out_proj", True)
DIALECTS = {
    "bert": Dialect("bert", "bert.pooler.dense", "classifier", False),
    **dict.fromkeys(ROBERTAS, ROBERTA),
}


def build(loader: Loader) -> Stack:
    config, tensor = loader.config, loader.checkpoint.tensor
    dialect, epsilon = DIALECTS[loader.checkpoint.model_type], config["layer_norm_eps"]

    def sublayer(inward: list[str], output: str) -> Sublayer:
        return Sublayer(
            loader.norm(f"{output}.LayerNorm", epsilon),
            loader.linear("layers", *inward),
            loader.linear("layers", f"{output}.dense"),
        )

    def layer(name: str) -> Layer:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        return Layer(
            sublayer(parts, f"{name}.attention.output"),
            sublayer([f"{name}.intermediate.dense"], f"{name}.output"),
        )

    tables, heads = f"{dialect.prefix}.embeddings", config["num_attention_heads"]
    first = config["pad_token_id"] + 1 if dialect.counts_from_padding else 0
    # Every token is of the first segment, so that segment's vector joins the positions.
    positions = tensor(f"{tables}.position_embeddings.weight")[first:]
    positions = positions + tensor(f"{tables}.token_type_embeddings.weight")[0]
    return Stack(
        loader.backend,
        loader.weight(f"{tables}.word_embeddings.weight"),
        [layer(f"{dialect.prefix}.encoder.layer.{n}") for n in range(config["num_hidden_layers"])],
        heads=heads,
        head_width=config["hidden_size"] // heads,
        activation=known_activation(config["hidden_act"]),
        norm_first=False,
        attention_scale=(config["hidden_size"] // heads) ** -0.5,
        positions=loader.weight("positions", positions),
        embedding_norm=loader.norm(f"{tables}.LayerNorm", epsilon),
    )
