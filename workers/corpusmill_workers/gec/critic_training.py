"""Fits the critic to the fixer's confident verdicts, and then also to its own sharpened ones."""

import random
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from corpusmill_workers.gec.critic import Critic
from corpusmill_workers.training.batching import length_batches
from corpusmill_workers.training.trainer import Trainer

BATCH_TOKENS = 1024
FEWEST_STEPS = 100  # In an epoch, however little text there is.


def class_log_probabilities(log_odds: Tensor) -> Tensor:
    """Of "grammatical", then of "ungrammatical"."""
    return F.logsigmoid(torch.stack([-log_odds, log_odds], -1))


def augmented_loss(plain: Tensor, masked: Tensor, labels: Tensor) -> Tensor:
    """L_aug, from the class log-probabilities of each sentence and of its masked copy."""
    return -(plain + masked).gather(1, labels[:, None]).sum() / max(1, len(labels))


def sharpened(earlier: Tensor) -> Tensor:
    """q, from an earlier critic's class probabilities for all the unlabelled sentences."""
    weights = earlier**2 / earlier.sum(0).clamp(min=1e-9)
    return weights / weights.sum(1, keepdim=True)


def distillation_loss(plain: Tensor, masked: Tensor, targets: Tensor) -> Tensor:
    """L_skd."""
    return -(targets * (plain + masked)).sum() / max(1, len(targets))


def masked_copy(tokens: list[int], ratio: float, mask: int, rng: random.Random) -> list[int]:
    """The last token, which ends the sentence, stays."""
    return [mask if rng.random() < ratio else token for token in tokens[:-1]] + tokens[-1:]


def fit_critic(
    trainer: Trainer,
    critic: Critic,
    labels: dict[str, bool],
    unlabelled: Sequence[str],
    *,
    mask_ratio: float,
    learning_rate: float,
    epochs: int,
) -> list[float]:
    """`labels` is true for an ungrammatical sentence. Returns each step's loss."""
    texts, rng = list(dict.fromkeys([*unlabelled, *labels])), random.Random(trainer.seed)
    distilled = len(set(unlabelled))  # They come first.
    tokens = critic.tokens(texts)
    plain = critic.prepare(tokens)
    masked = critic.prepare(
        [masked_copy(ids, mask_ratio, critic.mask_token, rng) for ids in tokens]
    )
    known = torch.tensor([labels.get(text, -1) for text in texts]).long()
    targets: Tensor | None = None

    def loss_of(batch: list[int]) -> Tensor:
        both = critic([side[index] for side in (plain, masked) for index in batch])
        first, second = class_log_probabilities(both).cpu().chunk(2)
        rows = torch.tensor(batch)
        kept, free = known[rows] >= 0, rows < distilled
        loss = augmented_loss(first[kept], second[kept], known[rows[kept]])
        if targets is None:
            return loss
        return loss + distillation_loss(first[free], second[free], targets[rows[free]])

    losses = []
    for epoch in range(epochs):
        if epoch:
            chances = critic.judge(plain[:distilled])
            targets = sharpened(torch.stack([1 - chances, chances], 1))
        rows = [at for at, text in enumerate(texts) if epoch or text in labels]
        lengths = [len(tokens[at]) for at in rows]
        size = min(BATCH_TOKENS, sum(lengths) // FEWEST_STEPS)
        batches = length_batches(lengths, size, trainer.seed + epoch)
        losses += trainer.epoch(epoch).fit(
            critic, [[rows[at] for at in batch] for batch in batches], loss_of, learning_rate
        )
    return losses
