"""Where torch modules run, and at what precision."""

from dataclasses import dataclass
from typing import Self

import torch

from corpusmill_workers.engine.loading import resolve_device
from corpusmill_workers.hardware import usable_cores


@dataclass(frozen=True)
class Device:
    place: torch.device
    has_bf16: bool

    @classmethod
    def claim(cls, name: str = "auto", threads: int | None = None) -> Self:
        place = resolve_device(name)
        torch.set_num_threads(threads or usable_cores())
        if place.type == "cuda":
            return cls(place, torch.cuda.is_bf16_supported(including_emulation=False))
        return cls(place, torch.cpu._is_avx512_bf16_supported())

    def mixed_precision(self) -> torch.autocast:
        """bf16 where the hardware has it. Otherwise fp32, since T5 overflows in fp16."""
        return torch.autocast(self.place.type, torch.bfloat16, enabled=self.has_bf16)
