"""Says how likely a sentence is to hold an error.

By default the critic reads the states of its fixer's encoder, so a sentence that it passes costs
a third of a decoding and one that it stops costs nothing more. It can have an encoder of its own.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.tokenizer import for_plain_text
from corpusmill_workers.errors import ModelError
from corpusmill_workers.gec.fixer import Fixer
from corpusmill_workers.gec.folder import CRITIC_SETTINGS, CRITIC_WEIGHTS, LOCATOR
from corpusmill_workers.training.batching import length_batches, padded
from corpusmill_workers.training.device import Device

FORMAT = 1
HIDDEN_WIDTH = 128
FIRST_LOG_ODDS = -3.0  # Of a token, so that a whole sentence starts near even odds.
BATCH_TOKENS = 4096
LONGEST = 256


def new_head(width: int) -> nn.Sequential:
    """From a token's state to the log-odds that it is wrong."""
    last = nn.Linear(HIDDEN_WIDTH, 1)
    nn.init.constant_(last.bias, FIRST_LOG_ODDS)
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, HIDDEN_WIDTH), nn.ReLU(), last)


def save_critic(critic: nn.Module, folder: Path, settings: dict[str, Any]) -> None:
    save_file(critic.state_dict(), folder / CRITIC_WEIGHTS)
    (folder / CRITIC_SETTINGS).write_text(json.dumps({"format": FORMAT} | settings))


def locator_weights(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Of a critic's heads, the one that learned to mark tokens."""
    return _renamed(weights, LOCATOR, "") or _renamed(weights, "head.", "")


def _renamed(weights: dict[str, Tensor], old: str, new: str) -> dict[str, Tensor]:
    return {new + name[len(old) :]: each for name, each in weights.items() if name.startswith(old)}


class Critic(nn.Module, ABC):
    mask_token: int

    def __init__(self, width: int, device: Device) -> None:
        super().__init__()
        self.device = device
        self.head = new_head(width)

    @abstractmethod
    def tokens(self, texts: Sequence[str]) -> list[list[int]]: ...

    @abstractmethod
    def prepare(self, tokens: list[list[int]]) -> list[Tensor]:
        """All the work on each sentence that training cannot change."""

    def _states(self, prepared: Tensor, mask: Tensor) -> Tensor:
        return prepared.float()

    def _settings(self) -> dict[str, Any]:
        return {}

    def forward(self, prepared: Sequence[Tensor]) -> Tensor:
        """The log-odds of an error. One suspect token is enough."""
        values, mask = padded(prepared, self.device.place)
        scores = self.head(self._states(values, mask))[..., 0].float()
        return scores.masked_fill(~mask, -torch.inf).logsumexp(1)

    @torch.no_grad()
    def judge(self, prepared: Sequence[Tensor]) -> Tensor:
        chances = torch.zeros(len(prepared))
        for batch in length_batches(list(map(len, prepared)), BATCH_TOKENS):
            with self.device.mixed_precision():
                chances[batch] = self([prepared[index] for index in batch]).sigmoid().cpu()
        return chances

    def suspicions(self, texts: Sequence[str]) -> list[float]:
        return self.judge(self.prepare(self.tokens(texts))).tolist()

    def restore(self, weights: dict[str, Tensor]) -> None:
        self.load_state_dict(weights)

    def save(self, folder: Path) -> None:
        save_critic(self, folder, self._settings())


class FixerCritic(Critic):
    def __init__(self, fixer: Fixer, device: Device) -> None:
        if fixer.state_width is None:
            raise ModelError("This model's critic cannot read it. Use --no-critic.")
        super().__init__(fixer.state_width, device)
        self._fixer, self.mask_token = fixer, fixer.mask_token
        # The head as the fixer left it. Training on whole sentences blurs where the errors are.
        self.locator = new_head(fixer.state_width).requires_grad_(False)

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return self._fixer.tokens(texts)

    def prepare(self, tokens: list[list[int]]) -> list[Tensor]:
        return self._fixer.encoder_states(tokens)

    @torch.no_grad()
    def judge_packed(self, states: Tensor, lengths: Tensor) -> list[float]:
        """From the states of several sentences laid end to end, as the engine has them."""
        odds = self.head(states.float())[:, 0].double().exp()
        totals = torch.segment_reduce(odds, "sum", lengths=lengths)
        return (1 - 1 / (1 + totals)).tolist()

    @torch.no_grad()
    def doubted(self, states: Tensor, lengths: Tensor, least: float) -> list[set[int]]:
        """The places in each sentence with so much chance of an error, or else the likeliest."""
        packed = self.locator(states.float())[:, 0].sigmoid().cpu()
        sentences = (each.tolist() for each in packed.split(lengths.tolist()))
        bounded = ((chances, min(least, max(chances))) for chances in sentences)
        return [{at for at, each in enumerate(own) if not each < bound} for own, bound in bounded]

    def restore(self, weights: dict[str, Tensor]) -> None:
        self.load_state_dict(weights | _renamed(locator_weights(weights), "", LOCATOR))


class EncoderCritic(Critic):
    def __init__(self, encoder: Any, tokenizer: Tokenizer, mask_token: int, device: Device) -> None:
        super().__init__(encoder.config.hidden_size, device)
        self.encoder, self.mask_token = encoder, mask_token
        longest = min(LONGEST, encoder.config.max_position_embeddings - 2)
        self._tokenizer = for_plain_text(tokenizer, longest)

    @classmethod
    def pretrained(cls, folder: Path, device: Device) -> Self:
        from transformers import AutoModel, AutoTokenizer

        from corpusmill_workers.training.pretrained import load_pretrained

        encoder = load_pretrained(AutoModel, folder, dtype=torch.float32)
        encoder.get_input_embeddings().requires_grad_(False)
        tokenizer = load_pretrained(AutoTokenizer, folder)
        return cls(encoder, tokenizer.backend_tokenizer, tokenizer.mask_token_id, device)

    @classmethod
    def blank(cls, settings: dict[str, Any], device: Device) -> Self:
        from transformers import AutoConfig, AutoModel

        encoder = AutoModel.from_config(AutoConfig.for_model(**settings["encoder"]))
        return cls(encoder, Tokenizer.from_str(settings["tokenizer"]), settings["mask"], device)

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return [each.ids for each in self._tokenizer.encode_batch_fast(list(texts))]

    def prepare(self, tokens: list[list[int]]) -> list[Tensor]:
        return list(map(torch.tensor, tokens))

    def _states(self, prepared: Tensor, mask: Tensor) -> Tensor:
        return self.encoder(prepared, attention_mask=mask).last_hidden_state

    def _settings(self) -> dict[str, Any]:
        config = self.encoder.config.to_dict()
        config.pop("_name_or_path", None)
        return {"encoder": config, "tokenizer": self._tokenizer.to_str(), "mask": self.mask_token}


def load_critic(checkpoint: Checkpoint, fixer: Fixer, device: Device) -> Critic | None:
    if not (settings := checkpoint.settings(CRITIC_SETTINGS)):
        return None
    if settings.get("format") != FORMAT:
        raise ModelError(f"The critic in {checkpoint.folder} is of a later format. Upgrade.")
    own = "encoder" in settings
    critic = EncoderCritic.blank(settings, device) if own else FixerCritic(fixer, device)
    try:
        critic.restore(load_file(checkpoint.folder / CRITIC_WEIGHTS))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise ModelError(
            f"{CRITIC_WEIGHTS} in {checkpoint.folder} is missing, damaged or another model's. "
            "Export the model again, or use --no-critic."
        ) from error
    return critic.to(device.place).eval()
