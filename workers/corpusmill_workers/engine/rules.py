"""The checkpoint's own decoding rules: forced and banned tokens, and how beams are ranked."""

from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.families.loader import UnsupportedModelError
from corpusmill_workers.engine.settings import Search

# Settings that change the output and that we leave to transformers, with their neutral values.
UNSUPPORTED: dict[str, Any] = {
    "repetition_penalty": 1.0,
    "encoder_repetition_penalty": 1.0,
    "encoder_no_repeat_ngram_size": 0,
    "exponential_decay_length_penalty": None,
    "begin_suppress_tokens": [],
    "sequence_bias": [],
    "min_new_tokens": 0,
    "guidance_scale": 1.0,
    "watermarking_config": None,
}


@dataclass(frozen=True, eq=False)
class Rules:
    end: int
    prompt: tuple[int, ...]  # The decoder's start token, then any forced first token.
    force_end: bool  # At the length limit, the last token is the end token.
    banned: Tensor  # True for each token that is never generated.
    renormalise: bool  # Banned tokens give their probability to the others.
    min_length: int
    no_repeat_ngram_size: int
    length_penalty: float
    early_stopping: bool
    said_once: Tensor | None = None  # True for each of the search's tokens of that name.

    @classmethod
    def read(cls, checkpoint: Checkpoint, vocabulary_size: int, device: torch.device) -> Self:
        given = {key: value for key, value in checkpoint.generation.items() if value is not None}
        given = {"eos_token_id": checkpoint.config.get("eos_token_id"), **given}
        for name, neutral in UNSUPPORTED.items():
            if given.get(name, neutral) != neutral:
                raise UnsupportedModelError(f"the {name} setting")
        ends = given["eos_token_id"]
        ends = ends if isinstance(ends, list) else [ends]
        bad_words = given.get("bad_words_ids", [])
        if len(ends) > 1 or any(len(word) > 1 for word in bad_words):
            raise UnsupportedModelError("several end tokens, or banned phrases")
        if given.get("forced_eos_token_id", ends) not in (ends, ends[0]):
            raise UnsupportedModelError("a forced last token that is not the end token")
        if given.get("early_stopping") == "never":
            raise UnsupportedModelError("exhaustive beam search")
        banned = torch.zeros(vocabulary_size, dtype=torch.bool)
        banned[[word[0] for word in bad_words if word != ends]] = True
        banned[given.get("suppress_tokens", [])] = True
        return cls(
            end=ends[0],
            prompt=checkpoint.decoder_prompt,
            force_end="forced_eos_token_id" in given,
            banned=banned.to(device),
            renormalise=given.get("renormalize_logits", False),
            min_length=given.get("min_length", 0),
            no_repeat_ngram_size=given.get("no_repeat_ngram_size", 0),
            length_penalty=given.get("length_penalty", 1.0),
            early_stopping=given.get("early_stopping", False),
        )

    def for_search(self, search: Search) -> Self:
        if not search.said_once:
            return self
        once = torch.zeros_like(self.banned)
        once[list(search.said_once)] = True
        return replace(self, said_once=once)

    @property
    def depend_on_history(self) -> bool:
        return self.min_length > 1 or self.no_repeat_ngram_size > 0

    def forbid(self, scores: Tensor, history: Tensor, position: Tensor) -> Tensor:
        """`scores` with -inf for each token that may not follow `history[: position + 1]`."""
        scores = scores.masked_fill_(self.banned, -torch.inf)
        scores[:, self.end].masked_fill_(position + 1 < self.min_length, -torch.inf)
        if size := self.no_repeat_ngram_size:
            ngrams = history.unfold(1, size, 1)
            first = (position + 2 - size)[:, None]  # Of the n-gram that the next token completes.
            offsets = torch.arange(size - 1, device=history.device)
            stem = history.gather(1, (first + offsets).clamp(min=0))
            earlier = torch.arange(ngrams.shape[1], device=history.device) < first
            repeats = (ngrams[:, :, :-1] == stem[:, None]).all(-1) & earlier
            ceiling = torch.where(repeats, -torch.inf, torch.inf)
            scores.scatter_reduce_(1, ngrams[:, :, -1].long(), ceiling, "amin")
        return scores.log_softmax(-1) if self.renormalise else scores
