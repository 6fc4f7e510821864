"""One process's device, and the models that stay on it between chunks."""

import gc
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from corpusmill_workers.errors import CorpusmillError

T = TypeVar("T")


class Turns(threading.local):
    """The seconds that this thread has waited for the device, and has held it."""

    waited = held = 0.0


@dataclass
class Runtime:
    name: str = "in-process"
    device: str = "auto"
    threads: int | None = None
    max_models: int = 2
    # A model serves one chunk at a time.
    lock: "threading.RLock" = field(default_factory=threading.RLock)
    turns: Turns = field(default_factory=Turns)
    # Stages, as JOB/STAGE, whose last chunk left the device idle long enough to run two at once.
    overlapping: set[str] = field(default_factory=set)
    last_finish: float = 0.0  # On the monotonic clock.
    _listing: "threading.RLock" = field(default_factory=threading.RLock)  # Taken after `lock`.
    _models: OrderedDict[Hashable, Any] = field(default_factory=OrderedDict)

    def lose_device(self, reason: str) -> NoReturn:
        """After most CUDA errors, every later call in the process fails too."""
        raise CorpusmillError(f"{reason}. Start a new process; the same command resumes the job.")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """The sole use of the device."""
        asked = time.monotonic()
        with self.lock:
            given, held = time.monotonic(), self.turns.held
            self.turns.waited += given - asked
            try:
                yield
            finally:
                self.turns.held = held + time.monotonic() - given

    def resident(self, key: Hashable, load: Callable[[], T]) -> T:
        """Waits for the device only if the model has to be loaded."""
        with self._listing:
            if key in self._models:
                return self._find(key, load)
        with self.turn(), self._listing:
            return self._find(key, load)

    def _find(self, key: Hashable, load: Callable[[], T]) -> T:
        if key not in self._models:
            while len(self._models) >= self.max_models:
                self._models.popitem(last=False)
                self.overlapping.clear()  # A load beside a running chunk would pass `max_models`.
                gc.collect()
            self._models[key] = load()
        self._models.move_to_end(key)
        return self._models[key]
