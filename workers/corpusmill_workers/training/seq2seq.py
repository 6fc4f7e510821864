"""Fine-tunes a sequence-to-sequence model on pairs of texts."""

import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from rapidfuzz.distance import Levenshtein
from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.training.batching import length_batches, padded
from corpusmill_workers.training.pretrained import load_pretrained, save_pretrained
from corpusmill_workers.training.trainer import Trainer

LONGEST = 256  # Tokens on either side of a pair.
COMMON_TOKENS = SAMPLED_TOKENS = 1536
DROPOUTS = ("dropout", "dropout_rate", "attention_dropout", "activation_dropout")


class Example(NamedTuple):
    source: list[int]
    target: list[int]  # With the end token.
    opening: int = 0  # How many special tokens come before the source's own.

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
    """Writes the model and its tokenizer to `output`, and returns each step's loss.

    A `detector` learns beside it, from the encoder's states, the log-odds that each source token
    is changed. That makes the encoder look for errors, and not leave them to the decoder.
    """
    checkpoint = Checkpoint(base)
    # Dropout is dear on a CPU, and gains nothing when no example is seen twice.
    options = {name: 0.0 for name in DROPOUTS if epochs == 1 and name in checkpoint.config}
    # The CPU's fused attention is slow to differentiate for sentences this short.
    attention = "eager" if trainer.device.place.type == "cpu" else None
    model = load_pretrained(
        AutoModelForSeq2SeqLM, base, dtype=torch.float32, attn_implementation=attention, **options
    )
    model.to(trainer.device.place)
    # Words that the pairs lack stay comparable with those that they have.
    model.get_input_embeddings().requires_grad_(False)
    model.get_output_embeddings().requires_grad_(False)

    examples = _encode(checkpoint, pairs, model.config.eos_token_id)
    lengths = [max(len(each.source), len(each.target)) for each in examples]
    batches = [
        [examples[index] for index in batch]
        for epoch in range(epochs)
        for batch in length_batches(lengths, batch_tokens, trainer.seed + epoch)
    ]
    start = checkpoint.decoder_prompt[0]
    trained = nn.ModuleList([model, *([detector] if detector else [])]).to(trainer.device.place)
    loss_of = PairLoss(model, examples, start, detector)
    losses = trainer.fit(trained, batches, loss_of, learning_rate)

    model.config.update({name: checkpoint.config[name] for name in options})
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
    """Cross-entropy for each target token.

    On a CPU a small model's full softmax is a third of the work, so it is estimated from the
    batch's own tokens, the commonest ones and a sample of the rest.
    """

    def __init__(
        self, model: Any, examples: Sequence[Example], start: int, detector: nn.Module | None = None
    ) -> None:
        self._detector = detector
        self._model, self._start, self._head = model, start, model.get_output_embeddings()
        size = len(self._head.weight)
        self._bias = getattr(model, "final_logits_bias", self._head.weight.new_zeros(1, size))[0]
        self._is_sampled = model.device.type == "cpu" and size > 2 * (
            COMMON_TOKENS + SAMPLED_TOKENS
        )
        targets = torch.tensor(list(chain.from_iterable(each.target for each in examples)))
        self._common = targets.long().bincount(minlength=size).argsort(stable=True)[-COMMON_TOKENS:]

    def __call__(self, batch: Sequence[Example]) -> Tensor:
        device = self._model.device
        sources, source_mask = padded([each.source for each in batch], device)
        targets, mask = padded([each.target for each in batch], device)
        states, hidden = self._before_head(
            sources, source_mask, F.pad(targets, (1, -1), value=self._start)
        )
        weight, bias, wanted = self._head.weight, self._bias, targets[mask]
        if self._is_sampled:
            tokens, correction = self._candidates(torch.cat([sources[source_mask], wanted]))
            weight, bias = weight[tokens], bias[tokens] + correction
            wanted = torch.searchsorted(tokens, wanted)
        loss = F.cross_entropy(F.linear(hidden[mask], weight, bias), wanted)
        if self._detector is None:
            return loss
        changed = torch.cat([example.changed for example in batch])
        log_odds = self._detector(states[source_mask])[:, 0]
        return loss + F.binary_cross_entropy_with_logits(log_odds, changed.to(device))

    def _before_head(
        self, sources: Tensor, mask: Tensor, previous: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The encoder's states, and the output layer's input, which that layer is spared."""
        caught: list[Tensor] = []

        def catch(_: object, arguments: tuple[Tensor]) -> Tensor:
            caught.append(arguments[0])
            return arguments[0][:, :0]

        with self._head.register_forward_pre_hook(catch):
            output = self._model(
                sources, attention_mask=mask, decoder_input_ids=previous, use_cache=False
            )
        return output.encoder_last_hidden_state, caught[0]

    def _candidates(self, in_batch: Tensor) -> tuple[Tensor, Tensor]:
        """Sorted tokens, and the log of how many tokens each one stands for."""
        certain = torch.zeros(len(self._bias), dtype=torch.bool)
        certain[self._common] = certain[in_batch] = True
        others = (~certain).nonzero()[:, 0]
        chosen = certain.clone()
        chosen[others[torch.randperm(len(others))[:SAMPLED_TOKENS]]] = True
        tokens = chosen.nonzero()[:, 0]
        return tokens, ~certain[tokens] * math.log(max(1, len(others) / SAMPLED_TOKENS))
