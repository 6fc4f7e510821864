"""Where torch modules run, and at what precision."""

import ctypes
import platform
from dataclasses import dataclass
from typing import Self

import torch

from corpusmill_workers.engine.loading import resolve_device
from corpusmill_workers.hardware import usable_cores

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # glibc's names for its settings.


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

    def keep_freed_memory(self) -> None:
        """Otherwise glibc hands each step's activations back, and faults them in again."""
        if self.place.type == "cpu" and platform.libc_ver()[0] == "glibc":
            libc = ctypes.CDLL(None)
            libc.mallopt(M_TRIM_THRESHOLD, (1 << 31) - 1)
            libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)

    def mixed_precision(self) -> torch.autocast:
        """bf16 where the hardware has it. Otherwise fp32, since T5 overflows in fp16."""
        return torch.autocast(self.place.type, torch.bfloat16, enabled=self.has_bf16)
