"""A fit's latest state, kept in the store so that any worker can go on from it."""

import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from corpusmill_workers.jobs.store import Store, require_known_format

logger = logging.getLogger(__name__)

FORMAT = 1


@dataclass(frozen=True)
class Checkpoints:
    store: Store
    folder: str
    seconds: float = 180  # Between saves.

    def save(self, step: int, state: dict[str, Any]) -> None:
        earlier = [each for each in self._steps() if each < step]
        with tempfile.TemporaryDirectory(prefix="corpusmill-") as scratch:
            torch.save(state | {"format": FORMAT, "step": step}, Path(scratch, "state"))
            self.store.create(f"{self.folder}/{step}", Path(scratch, "state"))
        for each in earlier:
            self.store.remove(f"{self.folder}/{each}")

    def latest(self) -> dict[str, Any] | None:
        for step in reversed(self._steps()):
            with tempfile.TemporaryDirectory(prefix="corpusmill-") as scratch:
                self.store.download(f"{self.folder}/{step}", Path(scratch, "state"))
                try:
                    state = torch.load(Path(scratch, "state"), "cpu", weights_only=True)
                except Exception:  # Unpickling a torn file can raise anything.
                    logger.warning("The checkpoint at step %d is damaged, and is dropped.", step)
                    self.store.remove(f"{self.folder}/{step}")
                    continue
            require_known_format(state["format"], "The checkpoint")
            return state
        return None

    def clear(self) -> None:
        self.store.remove(self.folder)

    def _steps(self) -> list[int]:
        return sorted(int(name) for name in self.store.names(self.folder) if name.isdigit())
