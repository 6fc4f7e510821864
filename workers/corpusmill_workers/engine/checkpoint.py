"""An ordinary Hugging Face model folder, read without importing transformers."""

import json
import pickle
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpusmill_workers.errors import ModelError

if TYPE_CHECKING:
    from torch import Tensor

# These are here since the producer checks models too, and must not import torch.
ROBERTAS = ("roberta", "xlm-roberta", "camembert")
ENCODERS = ("bert", *ROBERTAS)
MATCHING_WEIGHTS = "matching_weights"  # In a pair classifier's config, for `matching.evidence`.


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = self.settings("config.json")
        if "model_type" not in self.config:
            raise ModelError(
                f"{folder} is not a Hugging Face model: it has no config.json with a model_type. "
                "Give a folder written by save_pretrained, or a name on the Hub."
            )
        self.model_type: str = self.config["model_type"]
        # Older checkpoints keep their decoding settings in config.json.
        self.generation = self.settings("generation_config.json") or self.config

    def settings(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        try:
            return json.loads(path.read_bytes()) if path.exists() else {}
        except ValueError as error:
            raise ModelError(f"{path} is not valid JSON: {error}") from error

    @property
    def decoder_prompt(self) -> tuple[int, ...]:
        """The decoder's start token, then the forced first token if there is one."""
        given = (self.generation, self.config)
        names = ("decoder_start_token_id", "bos_token_id")
        starts = [each[name] for name in names for each in given if each.get(name) is not None]
        forced = self.generation.get("forced_bos_token_id")
        return (*starts[:1], *([] if forced is None else [forced]))

    @cached_property
    def tensors(self) -> dict[str, "Tensor"]:
        """By name, less the prefix that depends on which model class saved them."""
        import torch
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        tensors: dict[str, Tensor] = {}
        try:
            for path in weight_files(self.folder):
                if path.suffix == ".safetensors":
                    tensors |= load_file(path)
                else:
                    tensors |= torch.load(path, map_location="cpu", weights_only=True)
        except (SafetensorError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise ModelError(
                f"The weights in {self.folder} are damaged, or are a pickle that holds more than "
                "tensors. Download the model again, or convert it to safetensors."
            ) from error
        return {_plain_name(name): tensor for name, tensor in tensors.items()}

    def tensor(self, *names: str) -> "Tensor":
        """The first of `names` that was saved; tied weights are saved under only one."""
        for name in names:
            if name in self.tensors:
                return self.tensors[name]
        raise ModelError(f"The weights in {self.folder} lack {names[0]}; the model is incomplete.")


def _plain_name(name: str) -> str:
    """The first BERTs call a norm's weight and bias gamma and beta."""
    name = name.removeprefix("model.").removeprefix("transformer.")
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


# In transformers' order of preference. Any other name is some other copy of the weights.
WEIGHT_PATTERNS = (
    *("model.safetensors", "model-*-of-?????.safetensors"),
    *("pytorch_model.bin", "pytorch_model-*-of-?????.bin"),
)


def weight_files(folder: Path) -> list[Path]:
    for pattern in WEIGHT_PATTERNS:
        if files := sorted(folder.glob(pattern)):
            return files
    raise ModelError(f"{folder} holds no weights: expected model.safetensors or pytorch_model.bin.")
