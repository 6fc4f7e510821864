"""A pretrained model, set up to be trained on a device and then saved as it was configured."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.training.pretrained import load_pretrained
from corpusmill_workers.training.trainer import Trainer

DROPOUTS = (
    *("dropout", "dropout_rate", "attention_dropout", "activation_dropout"),
    *("attn_pdrop", "embd_pdrop", "resid_pdrop"),
    *("attention_probs_dropout_prob", "hidden_dropout_prob"),
)


@contextmanager
def trainable(
    kind: Any,
    base: Path,
    trainer: Trainer,
    *,
    dropout: float | None,
    embeddings: bool = False,
    **options: Any,
) -> Iterator[Any]:
    """With `dropout` None, the model has its own. Its embeddings learn only if asked to, so that
    words which the examples lack stay comparable with those that they have.
    """
    config = Checkpoint(base).config
    passing: dict[str, Any] = {
        name: dropout for name in DROPOUTS if dropout is not None and name in config
    }
    if config.get("activation_function") == "gelu_new":
        passing["activation_function"] = "gelu_pytorch_tanh"  # The same function, in one kernel.
    # The CPU's fused attention is slow to differentiate for sentences this short.
    attention = "eager" if trainer.device.place.type == "cpu" else None
    with torch.random.fork_rng():
        torch.manual_seed(trainer.seed)  # For a new head.
        model = load_pretrained(
            kind, base, dtype=torch.float32, attn_implementation=attention, **passing, **options
        )
    for table in (model.get_input_embeddings(), model.get_output_embeddings()):
        if table is not None and not embeddings:
            table.requires_grad_(False)
    yield model.to(trainer.device.place)
    model.config.update({name: config[name] for name in passing})
