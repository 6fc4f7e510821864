"""The training loop: AdamW, a warm-up and a linear decay, mixed precision and checkpoints."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from statistics import fmean
from typing import Self, TypeVar

import torch
from torch import Tensor, nn

from corpusmill_workers.engine.randomness import derive_key
from corpusmill_workers.errors import CorpusmillError
from corpusmill_workers.training.checkpoints import Checkpoints
from corpusmill_workers.training.device import Device
from corpusmill_workers.training.optimiser import Optimiser

logger = logging.getLogger(__name__)

Batch = TypeVar("Batch")
WARM_UP = 0.05  # Of the steps.
LOG_SECONDS = 30


class DivergedError(CorpusmillError):
    """The loss is no longer a number."""


@dataclass(frozen=True)
class Trainer:
    name: str
    device: Device
    seed: int = 0
    checkpoints: Checkpoints | None = None

    def epoch(self, number: int) -> Self:
        """For one of several fits of the same model, each with checkpoints of its own."""
        own = self.checkpoints
        own = own and replace(own, folder=f"{own.folder}/epoch-{number}")
        return replace(self, name=f"{self.name}, epoch {number + 1}", checkpoints=own)

    def fit(
        self,
        model: nn.Module,
        batches: Sequence[Batch],
        loss_of: Callable[[Batch], Tensor],
        learning_rate: float,
    ) -> list[float]:
        """One step for each batch; returns each step's loss. A resumed fit ends the same."""
        self.device.keep_freed_memory()
        optimiser = Optimiser(model, self.device.has_bf16)
        losses: list[float] = []
        state = self.checkpoints and self.checkpoints.latest()
        if self.checkpoints and state and not optimiser.fits(state):
            logger.warning("%s: another version made the checkpoint, so it starts again", self.name)
            self.checkpoints.clear()
        elif state:
            optimiser.restore(state)
            losses = state["losses"]
            logger.info("%s: resuming from step %d", self.name, len(losses))
        model.train()
        began = saved = logged = time.monotonic()
        first = reported = len(losses)
        with torch.random.fork_rng():
            for step in range(first, len(batches)):
                torch.manual_seed(derive_key(self.seed, self.name, step))
                with self.device.mixed_precision():
                    loss = loss_of(batches[step])
                if not loss.isfinite():
                    raise DivergedError(
                        f"Training {self.name} diverged at step {step}. Lower --learning-rate."
                    )
                loss.backward()
                optimiser.step(learning_rate * rate_at(step, len(batches)))
                losses.append(loss.item())

                now, done = time.monotonic(), step + 1
                if now - logged >= LOG_SECONDS:
                    left = (len(batches) - done) * (now - began) / (done - first)
                    self._report(done, len(batches), fmean(losses[reported:]), left)
                    logged, reported = now, done
                if self.checkpoints and now - saved >= self.checkpoints.seconds:
                    self.checkpoints.save(done, optimiser.state() | {"losses": losses})
                    saved = time.monotonic()
        optimiser.release()
        model.eval()
        return losses

    def _report(self, done: int, steps: int, loss: float, seconds_left: float) -> None:
        left = timedelta(seconds=round(seconds_left))
        logger.info("%s: step %d/%d, loss %.4f, %s left", self.name, done, steps, loss, left)


def rate_at(step: int, steps: int) -> float:
    """The share of the peak learning rate."""
    rising = max(1, round(WARM_UP * steps))
    return min((step + 1) / rising, (steps - step) / (steps - rising + 1))
