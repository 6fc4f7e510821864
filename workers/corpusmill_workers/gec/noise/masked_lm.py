"""The words that a masked language model finds likely in a gap."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM, AutoTokenizer

from corpusmill_workers.errors import ModelError
from corpusmill_workers.training.batching import length_batches, padded
from corpusmill_workers.training.device import Device
from corpusmill_workers.training.pretrained import load_pretrained

CANDIDATES = 100
BATCH_TOKENS = 4096
LONGEST = 128


class MaskedLanguageModel:
    def __init__(self, folder: Path, device: Device) -> None:
        self._tokenizer, self._device = load_pretrained(AutoTokenizer, folder), device
        if self._tokenizer.mask_token is None:
            raise ModelError(f"{folder} has no mask token. Give --mlm a model such as BERT.")
        self._model = load_pretrained(AutoModelForMaskedLM, folder).to(device.place).eval()
        self._words: list[str] = [
            self._tokenizer.decode([token]).strip() for token in range(len(self._tokenizer))
        ]

    def candidates(self, gaps: Sequence[tuple[str, str]]) -> list[list[str]]:
        """For the text before and after each gap, the words that could fill it."""
        if not gaps:
            return []
        tokenizer = self._tokenizer
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        before, after = (
            tokenizer([gap[side].rstrip() for gap in gaps], **options).input_ids for side in (0, 1)
        )
        opening, *_, closing = tokenizer(tokenizer.mask_token).input_ids
        rows = [
            [opening, *left[-LONGEST:], tokenizer.mask_token_id, *right[:LONGEST], closing]
            for left, right in zip(before, after, strict=True)
        ]
        found: dict[int, list[str]] = {}
        for batch in length_batches(list(map(len, rows)), BATCH_TOKENS):
            for index, tokens in zip(batch, self._likeliest([rows[i] for i in batch]), strict=True):
                found[index] = [word for token in tokens if (word := self._words[token]).isalpha()]
        return [found[index] for index in range(len(rows))]

    def _likeliest(self, rows: list[list[int]]) -> list[list[int]]:
        tokens, mask = padded(rows, self._device.place)

        def only_the_gaps(_: object, arguments: tuple[Tensor]) -> Tensor:
            return arguments[0][tokens == self._tokenizer.mask_token_id]

        with (
            torch.inference_mode(),
            self._device.mixed_precision(),
            self._model.get_output_embeddings().register_forward_pre_hook(only_the_gaps),
        ):
            logits = self._model(tokens, attention_mask=mask).logits[:, : len(self._words)]
        return logits.topk(min(CANDIDATES, logits.shape[1])).indices.tolist()
