"""Fine-tunes a BERT to tag and to fill, from pairs of texts."""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM, AutoTokenizer

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.gec.tagging.tags import KEEP, LABELS, TAGS, changes, is_tagger
from corpusmill_workers.training.batching import epoch_batches, padded
from corpusmill_workers.training.loading import trainable
from corpusmill_workers.training.pretrained import load_pretrained, save_pretrained
from corpusmill_workers.training.trainer import Trainer

NO_TARGET = -100
# The shares that are shown as masks: of the tokens to be written, and of the sound ones, without
# which the model would forget how to fill a gap.
MASKED_EDITS, MASKED_SOUND = 0.15, 0.03
FILLING_WEIGHT = 0.3
# The classifier is new, and must learn faster than the rate at which BERT keeps what it knows.
CLASSIFIER_GAIN = 10
FIRST_LOG_ODDS = -4.0  # Against keeping a token, for each thing that a tag does to it.


class Lesson(NamedTuple):
    """For each token of a sentence."""

    tokens: tuple[int, ...]
    tags: tuple[int, ...]
    fillers: tuple[int, ...]  # The token that belongs there, if it is a mask or is replaced.


def lesson(source: list[int], target: list[int], mask: int, rng: random.Random) -> Lesson:
    rows = []
    for place, (old, change) in enumerate(zip(source, changes(source, target), strict=True)):
        tag, new = change.tag(old), change.token
        share = MASKED_SOUND if tag == KEEP else MASKED_EDITS
        framing = tag == KEEP and place in (0, len(source) - 1)
        if new is None or framing or rng.random() >= share:
            rows.append((old, tag, NO_TARGET if new in (None, old) else new))
            continue
        rows += [(mask, NO_TARGET, token) for token in change.inserted]
        is_kept = new == old and change.inserted
        rows.append((old, KEEP, NO_TARGET) if is_kept else (mask, NO_TARGET, new))
    return Lesson(*zip(*rows, strict=True))


def fit_tagger(
    trainer: Trainer,
    base: Path,
    pairs: Sequence[tuple[str, str]],
    output: Path,
    *,
    learning_rate: float,
    batch_tokens: int,
    epochs: int = 1,
    detector: nn.Module | None = None,
    layers: int | None = None,
) -> list[float]:
    """As `fit_pairs`. Only the last `layers` learn, or all."""
    checkpoint, tokenizer = Checkpoint(base), load_pretrained(AutoTokenizer, base)
    lessons = _lessons(checkpoint, pairs, tokenizer.mask_token_id, random.Random(trainer.seed))
    lengths = [len(each.tokens) for each in lessons]
    batches = epoch_batches(lessons, lengths, batch_tokens, epochs, trainer.seed)
    dropout = 0.0 if epochs == 1 else None
    with trainable(AutoModelForMaskedLM, base, trainer, dropout=dropout) as model:
        for frozen in (model.bert.embeddings, *model.bert.encoder.layer[: -(layers or 0)]):
            frozen.requires_grad_(False)
        model.classifier = _classifier(checkpoint)
        trained = nn.ModuleList([model, *([detector] if detector else [])]).to(trainer.device.place)
        losses = trainer.fit(trained, batches, partial(_loss, model, detector), learning_rate)
    # Under these names transformers loads the folder as a token classifier too.
    model.classifier.weight.data *= CLASSIFIER_GAIN
    model.config.id2label = LABELS
    model.config.label2id = {name: number for number, name in LABELS.items()}
    save_pretrained(output, model, tokenizer)
    return losses


def _classifier(checkpoint: Checkpoint) -> nn.Linear:
    """A tagger's own, or for a plain BERT a new one that keeps every token."""
    classifier = nn.Linear(checkpoint.config["hidden_size"], len(TAGS))
    if is_tagger(checkpoint):
        weight, bias = (checkpoint.tensor(f"classifier.{name}") for name in ("weight", "bias"))
    else:
        weight = torch.zeros_like(classifier.weight)
        bias = FIRST_LOG_ODDS * torch.tensor([count + (what != "keep") for count, what in TAGS])
    classifier.load_state_dict({"weight": weight / CLASSIFIER_GAIN, "bias": bias})
    return classifier


def _lessons(
    checkpoint: Checkpoint, pairs: Sequence[tuple[str, str]], mask: int, rng: random.Random
) -> list[Lesson]:
    tokenizer = load_tokenizer(checkpoint)
    before, after = tokenizer.frame()
    sources, targets = (
        [[*before, *ids, *after] for ids in tokenizer.encode([pair[side] for pair in pairs])]
        for side in (0, 1)
    )
    lessons = (lesson(*pair, mask, rng) for pair in zip(sources, targets, strict=True))
    return [
        each for each in lessons if len(each.tokens) <= checkpoint.config["max_position_embeddings"]
    ]


def _loss(model: Any, detector: nn.Module | None, batch: Sequence[Lesson]) -> Tensor:
    tokens, mask = padded([each.tokens for each in batch], model.device)
    states = model.bert(tokens, attention_mask=mask).last_hidden_state[mask]
    tags = torch.tensor([tag for each in batch for tag in each.tags], device=model.device)
    fillers = torch.tensor([token for each in batch for token in each.fillers], device=model.device)
    filled, tagged = fillers != NO_TARGET, tags != NO_TARGET
    # A token that is replaced cannot be its own filler, which is BERT's first guess.
    logits = model.cls(states[filled]).scatter(1, tokens[mask][filled, None], -torch.inf)
    verdicts = model.classifier(CLASSIFIER_GAIN * states[tagged])
    loss = F.cross_entropy(verdicts, tags[tagged], reduction="sum")
    loss = loss + FILLING_WEIGHT * F.cross_entropy(logits, fillers[filled], reduction="sum")
    if detector:
        log_odds, changed = detector(states[tagged])[:, 0], (tags[tagged] != KEEP).float()
        loss = loss + F.binary_cross_entropy_with_logits(log_odds, changed, reduction="sum")
    return loss / len(states)
