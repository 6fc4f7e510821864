"""Fine-tunes a multilingual encoder to tell true translations from spoiled ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoModelForTokenClassification, AutoTokenizer

from corpusmill_workers.engine.checkpoint import MATCHING_WEIGHTS, Checkpoint
from corpusmill_workers.engine.classifier import TextReader
from corpusmill_workers.engine.matching import Side, evidence
from corpusmill_workers.training.batching import epoch_batches, padded
from corpusmill_workers.training.loading import trainable
from corpusmill_workers.training.pretrained import load_pretrained, save_pretrained
from corpusmill_workers.training.seq2seq import Example
from corpusmill_workers.training.trainer import Trainer

KEPT_LAYERS = 2 / 3  # The last ones add nothing to matching, and blur word order.
MARKER_GAIN, MARKER_PRIOR = 8, -3  # A new layer must learn faster than the pretrained ones may.
WEIGHING_BATCHES = 60


class Contrast(NamedTuple):
    pair: tuple[str, str]
    spoiled: tuple[str, str]  # One side differs.
    is_fluent: bool  # That side is a real sentence, though the wrong one.


class Tokens(NamedTuple):
    source: list[int]
    target: list[int]
    spoiled: list[int]
    side: int  # That the spoiled sentence stands in for.
    is_fluent: bool


def fit_contrasts(
    trainer: Trainer,
    base: Path,
    contrasts: Sequence[Contrast],
    output: Path,
    *,
    learning_rate: float,
    batch_tokens: int,
) -> list[float]:
    """The encoder learns to match the true pair better, and to mark the spoiled words.

    Then a logistic regression weighs the evidence.
    """
    save_pretrained(output, load_pretrained(AutoTokenizer, base))
    read, examples = TextReader(output), []
    for pair, spoiled_pair, is_fluent in contrasts:
        side = int(pair[0] == spoiled_pair[0])
        source, target, changed = read([*pair, spoiled_pair[side]])
        examples.append(Tokens(source, target, changed, side, is_fluent))
    lengths = [3 * max(map(len, each[:3])) for each in examples]
    batches = epoch_batches(examples, lengths, batch_tokens, 1, trainer.seed)
    config = Checkpoint(base).config
    layers = round(config["num_hidden_layers"] * (1 if MATCHING_WEIGHTS in config else KEPT_LAYERS))
    shape = {"num_labels": 1, "num_hidden_layers": layers, "ignore_mismatched_sizes": True}
    with trainable(AutoModelForTokenClassification, base, trainer, dropout=0.0, **shape) as model:
        marker = model.classifier
        with torch.no_grad():
            marker.weight.zero_()
            marker.bias.fill_(MARKER_PRIOR / MARKER_GAIN)
        losses = trainer.fit(model, batches, lambda batch: _loss(model, batch), learning_rate)
        with torch.no_grad():
            with trainer.device.mixed_precision():
                judged = [_judge(model, batch)[:2] for batch in batches[:WEIGHING_BATCHES]]
            true, spoiled = (torch.cat([each[n] for each in judged]) for n in (0, 1))
            marker.weight *= MARKER_GAIN
            marker.bias *= MARKER_GAIN
    setattr(model.config, MATCHING_WEIGHTS, _weigh(true.cpu(), spoiled.cpu()))
    save_pretrained(output, model)
    return losses


def _judge(model: Any, batch: Sequence[Tokens]) -> tuple[Tensor, Tensor, Side]:
    """The evidence for each true pair and each spoiled one, and what was read."""
    ids, mask = padded([ids for each in batch for ids in each[:3]], model.device)
    result = model(ids, attention_mask=mask, output_hidden_states=True)
    read = Side(result.hidden_states[-1], MARKER_GAIN * result.logits[..., 0].float(), mask)
    first = torch.arange(0, len(ids), 3, device=ids.device)
    side = torch.tensor([each.side for each in batch], device=ids.device)
    with torch.autocast(ids.device.type, enabled=False):
        true = evidence(read.rows(first), read.rows(first + 1))
        return true, evidence(read.rows(first + 2 - 2 * side), read.rows(first + 1 + side)), read


def _loss(model: Any, batch: Sequence[Tokens]) -> Tensor:
    true, spoiled, read = _judge(model, batch)
    marks = []
    for each in batch:
        original = each.spoiled if each.is_fluent else (each.source, each.target)[each.side]
        marks += [torch.zeros(len(each.source) + len(each.target))]
        marks += [Example(each.spoiled, original).changed]
    wanted = torch.cat(marks).to(model.device)
    marking = F.binary_cross_entropy_with_logits(read.misplaced[read.mask], wanted)
    return 5 * marking + 0.2 * F.softplus(spoiled - true)[:, 1].mean()


def _weigh(true: Tensor, spoiled: Tensor) -> list[float]:
    """Newton's method, with a slight ridge that keeps the weights finite."""
    rows = torch.cat([true, spoiled]).double()
    labels = (torch.arange(len(rows)) < len(true)).double()
    weights, ridge = rows.new_zeros(rows.shape[1]), 0.01 * torch.eye(rows.shape[1])
    for _ in range(20):
        chance = (rows @ weights).sigmoid()
        curvature = rows.T @ (rows * (chance * (1 - chance))[:, None]) + ridge
        weights -= torch.linalg.solve(curvature, rows.T @ (chance - labels) + 0.01 * weights)
    return [round(each, 5) for each in weights.tolist()]
