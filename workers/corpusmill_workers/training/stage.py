"""Runs a fit as a job's chunk: its checkpoints and its model go to the store."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from corpusmill_workers.engine.randomness import derive_key
from corpusmill_workers.jobs.execution import Result, Task
from corpusmill_workers.jobs.models import new_model
from corpusmill_workers.training.checkpoints import Checkpoints
from corpusmill_workers.training.device import Device
from corpusmill_workers.training.trainer import Trainer

CURVE_POINTS = 200


def run_fit(task: Task, examples: int, fit: Callable[[Trainer, Path], list[float]]) -> Result:
    """`fit` writes a model into the folder that it is given, and returns each step's loss."""
    job, name = task.job, task.chunk.stage
    checkpoints = Checkpoints(job.store, job.key("checkpoints", name))
    device = Device.claim(task.runtime.device, task.runtime.threads)
    trainer = Trainer(name, device, derive_key(job.spec.seed, *task.chunk), checkpoints)
    with new_model(job.store) as model:
        losses = fit(trainer, model.folder)
    checkpoints.clear()  # Only now, so that they outlive a failure.
    stride = len(losses) // CURVE_POINTS + 1
    curve = [round(fmean(losses[at : at + stride]), 5) for at in range(0, len(losses), stride)]
    return Result(None, examples, {"model": model.revision, "steps": len(losses), "losses": curve})
