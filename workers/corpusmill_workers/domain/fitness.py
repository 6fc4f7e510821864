"""Refuses a model that cannot take its part in a kit, before any time is spent on it."""

from collections.abc import Collection, Sequence

from corpusmill_workers.engine.checkpoint import ENCODERS, Checkpoint
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.errors import ModelError

FEWEST_POSITIONS = 512


def require_generator(checkpoint: Checkpoint, name: str, sample: Sequence[str] = ()) -> None:
    _require(checkpoint, name, ["gpt2"], "n_positions")
    tokenizer, texts = load_tokenizer(checkpoint), [f"{line}\n" for line in sample[:20]]
    respelled = tokenizer.decode(tokenizer.encode(texts))
    if checkpoint.config.get("eos_token_id") not in tokenizer.special or not all(
        again.lstrip() == text.lstrip() for again, text in zip(respelled, texts, strict=True)
    ):
        raise ModelError(
            f"{name} needs an end token, and a tokenizer that gives any text back unchanged, "
            "as GPT-2's own does. A GPT with BERT's tokenizer has neither."
        )


def require_encoder(checkpoint: Checkpoint, name: str, is_trained: bool = False) -> None:
    _require(checkpoint, name, ENCODERS, "max_position_embeddings")
    if is_trained and len(checkpoint.config.get("id2label", ())) != 1:
        raise ModelError(f"{name} must be a classifier with one output.")


def _require(checkpoint: Checkpoint, name: str, types: Collection[str], positions: str) -> None:
    if checkpoint.model_type not in types:
        raise ModelError(
            f"{name} is a {checkpoint.model_type} model. It must be one of: {', '.join(types)}."
        )
    if checkpoint.config.get(positions, FEWEST_POSITIONS) < FEWEST_POSITIONS:
        raise ModelError(f"{name} must be able to read {FEWEST_POSITIONS} tokens at once.")
