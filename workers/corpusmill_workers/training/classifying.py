"""Fine-tunes a BERT to give one verdict on a sentence."""

from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from corpusmill_workers.engine.classifier import TextReader
from corpusmill_workers.training.batching import epoch_batches, padded
from corpusmill_workers.training.loading import trainable
from corpusmill_workers.training.pretrained import load_pretrained, save_pretrained
from corpusmill_workers.training.trainer import Trainer


def fit_verdicts(
    trainer: Trainer,
    base: Path,
    examples: Sequence[tuple[str, float]],
    output: Path,
    *,
    learning_rate: float,
    batch_tokens: int,
) -> list[float]:
    save_pretrained(output, load_pretrained(AutoTokenizer, base))
    encoded = TextReader(output)([text for text, _ in examples])
    labelled = [(ids, label) for ids, (_, label) in zip(encoded, examples, strict=True)]
    batches = epoch_batches(labelled, list(map(len, encoded)), batch_tokens, 1, trainer.seed)
    kind, head = AutoModelForSequenceClassification, {"ignore_mismatched_sizes": True}
    with trainable(kind, base, trainer, dropout=0.0, num_labels=1, **head) as model:

        def loss_of(batch: list[tuple[list[int], float]]) -> Tensor:
            ids, mask = padded([ids for ids, _ in batch], model.device)
            labels = torch.tensor([label for _, label in batch], device=model.device)
            log_odds = model(ids, attention_mask=mask).logits[:, 0].float()
            return F.binary_cross_entropy_with_logits(log_odds, labels)

        losses = trainer.fit(model, batches, loss_of, learning_rate)
    save_pretrained(output, model)
    return losses
