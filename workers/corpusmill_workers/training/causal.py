"""Fine-tunes a GPT to continue prompts. The loss falls on the continuations only."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

from corpusmill_workers.training.batching import epoch_batches, padded
from corpusmill_workers.training.loading import trainable
from corpusmill_workers.training.pretrained import load_pretrained, save_pretrained
from corpusmill_workers.training.token_loss import TokenLoss
from corpusmill_workers.training.trainer import Trainer


class Continuation(NamedTuple):
    prompt: list[int]
    tokens: list[int]  # With the end token.
    weight: float = 1.0  # For the model's own sample, its advantage: that is the policy gradient.


def fit_continuations(
    trainer: Trainer,
    base: Path,
    examples: Sequence[Continuation],
    output: Path,
    *,
    learning_rate: float,
    batch_tokens: int,
) -> list[float]:
    with trainable(AutoModelForCausalLM, base, trainer, dropout=0.0) as model:
        lengths = [len(each.prompt) + len(each.tokens) for each in examples]
        batches = epoch_batches(examples, lengths, batch_tokens, 1, trainer.seed)
        losses = trainer.fit(model, batches, ContinuationLoss(model, examples), learning_rate)
    save_pretrained(output, model, load_pretrained(AutoTokenizer, base))
    return losses


class ContinuationLoss:
    def __init__(self, model: Any, examples: Sequence[Continuation]) -> None:
        self._device = model.device
        self._tokens = TokenLoss(model, (each.tokens for each in examples))

    def __call__(self, batch: Sequence[Continuation]) -> Tensor:
        ids, real = padded([[*each.prompt, *each.tokens] for each in batch], self._device)
        given = torch.tensor([len(each.prompt) for each in batch], device=self._device)
        weights = torch.tensor([each.weight for each in batch], device=self._device)
        counted = (real & (torch.arange(ids.shape[1], device=self._device) >= given[:, None]))[
            :, 1:
        ]
        _, hidden = self._tokens.run_model(ids[:, :-1], attention_mask=real[:, :-1])
        losses = self._tokens(hidden[counted], ids[:, 1:][counted], ids[real])
        return (losses * weights[counted.nonzero()[:, 0]]).mean()
