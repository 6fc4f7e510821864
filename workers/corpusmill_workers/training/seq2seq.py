"""Fine-tunes a sequence-to-sequence model on pairs of texts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from rapidfuzz.distance import Levenshtein
from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.training.batching import epoch_batches, padded
from corpusmill_workers.training.loading import trainable
from corpusmill_workers.training.pretrained import load_pretrained, save_pretrained
from corpusmill_workers.training.token_loss import TokenLoss
from corpusmill_workers.training.trainer import Trainer

LONGEST = 256  # Tokens on either side of a pair.


class Example(NamedTuple):
    source: list[int]
    target: list[int]  # With the end token.
    opening: int = 0  # How many special tokens come before the source's own.

    @property
    def length(self) -> int:
        return max(len(self.source), len(self.target))

    @property
    def changed(self) -> Tensor:
        """1 for each source token that the target changes or drops, or puts something before."""
        marks = torch.zeros(len(self.source))
        for step in Levenshtein.editops(self.source[self.opening :], self.target):
            marks[min(self.opening + step.src_pos, len(marks) - 1)] = 1
        return marks


def fit_pairs(
    trainer: Trainer,
    base: Path,
    pairs: Sequence[tuple[str, str]],
    output: Path,
    *,
    learning_rate: float,
    batch_tokens: int,
    epochs: int = 1,
    detector: nn.Module | None = None,
) -> list[float]:
    """Gives the model a new task. Writes it to `output`, and returns each step's loss.

    A `detector` learns beside it, from the encoder's states, the log-odds that each source token
    is changed. That makes the encoder look for errors, and not leave them to the decoder.
    """
    checkpoint = Checkpoint(base)
    start = checkpoint.decoder_prompt[0]
    # Dropout is dear on a CPU, and gains nothing when no example is seen twice.
    dropout = 0.0 if epochs == 1 else None
    with trainable(AutoModelForSeq2SeqLM, base, trainer, dropout=dropout) as model:
        examples = _encode(checkpoint, pairs, model.config.eos_token_id)
        lengths = [each.length for each in examples]
        batches = epoch_batches(examples, lengths, batch_tokens, epochs, trainer.seed)
        trained = nn.ModuleList([model, *([detector] if detector else [])]).to(trainer.device.place)
        loss_of = PairLoss(model, examples, start, detector)
        losses = trainer.fit(trained, batches, loss_of, learning_rate)

    model.config.task_specific_params = None  # The base model's tasks are gone.
    model.generation_config = GenerationConfig(
        decoder_start_token_id=start,
        eos_token_id=model.config.eos_token_id,
        pad_token_id=model.config.pad_token_id,
        max_length=LONGEST,
    )
    save_pretrained(output, model, load_pretrained(AutoTokenizer, base))
    return losses


def _encode(checkpoint: Checkpoint, pairs: Sequence[tuple[str, str]], end: int) -> list[Example]:
    tokenizer = load_tokenizer(checkpoint)
    before, after = tokenizer.frame()
    sources, targets = (tokenizer.encode([pair[side] for pair in pairs]) for side in (0, 1))
    return [
        Example([*before, *source, *after], [*target, end], len(before))
        for source, target in zip(sources, targets, strict=True)
        if max(len(source), len(target)) < LONGEST
    ]


class PairLoss:
    """The mean cross-entropy of a batch's target tokens, and its detector's loss."""

    def __init__(
        self, model: Any, examples: Sequence[Example], start: int, detector: nn.Module | None = None
    ) -> None:
        self._device, self._start, self._detector = model.device, start, detector
        self._tokens = TokenLoss(model, (each.target for each in examples))

    def __call__(self, batch: Sequence[Example]) -> Tensor:
        sources, source_mask = padded([each.source for each in batch], self._device)
        targets, mask = padded([each.target for each in batch], self._device)
        previous = F.pad(targets, (1, -1), value=self._start)
        output, hidden = self._tokens.run_model(
            sources, attention_mask=source_mask, decoder_input_ids=previous
        )
        loss = self._tokens(hidden[mask], targets[mask], sources[source_mask]).mean()
        if self._detector is None:
            return loss
        changed = torch.cat([example.changed for example in batch])
        log_odds = self._detector(output.encoder_last_hidden_state[source_mask])[:, 0]
        return loss + F.binary_cross_entropy_with_logits(log_odds, changed.to(self._device))
