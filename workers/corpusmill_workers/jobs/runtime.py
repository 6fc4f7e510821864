"""One process's device, and the models that stay on it between chunks."""

import gc
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from corpusmill_workers.errors import CorpusmillError

T = TypeVar("T")


@dataclass
class Runtime:
    name: str = "in-process"
    device: str = "auto"
    threads: int | None = None
    max_models: int = 2
    # A model serves one chunk at a time.
    lock: threading.Lock = field(default_factory=threading.Lock)
    _models: OrderedDict[Hashable, Any] = field(default_factory=OrderedDict)

    def lose_device(self, reason: str) -> NoReturn:
        """After most CUDA errors, every later call in the process fails too."""
        raise CorpusmillError(f"{reason}. Start a new process; the same command resumes the job.")

    def resident(self, key: Hashable, load: Callable[[], T]) -> T:
        if key not in self._models:
            while len(self._models) >= self.max_models:
                self._models.popitem(last=False)
                gc.collect()
            self._models[key] = load()
        self._models.move_to_end(key)
        return self._models[key]
