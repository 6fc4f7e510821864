"""A kind of job with no model: it waits, then reverses each line. Some lines misbehave."""

import os
import time
from typing import Literal

from corpusmill.job import choose_driver, submit
from corpusmill.progress import ignore
from corpusmill.splitting import scan
from corpusmill_workers.jobs.coordinator import lagged_basis
from corpusmill_workers.jobs.execution import Result
from corpusmill_workers.jobs.job import Chunk
from corpusmill_workers.jobs.spec import JobSpec, Stage, Steering
from corpusmill_workers.jobs.store import Store

KIND = "delay=support.delay:DelaySpec"


class Checksum(Steering):
    """Makes each chunk depend on earlier results, as the drop rate does."""

    def start(self):
        return {"sum": 0}

    def observe(self, state, summary):
        return {"sum": (31 * state["sum"] + summary["letters"]) % 1_000_003}

    def basis(self, index):
        return lagged_basis(index)


class DelaySpec(JobSpec):
    kind: Literal["delay"] = "delay"
    seconds: float = 0.0
    steered: bool = True

    def stages(self):
        steering = Checksum() if self.steered else Steering()
        chunks = self.inputs["corpus"].chunks
        return [
            Stage("reverse", "translate", "support.delay:reverse", chunks, "corpus", steering),
            Stage("finish", "translate", "support.delay:finish", 1),
        ]

    def describe(self):
        return f"{self.seconds} s a chunk"


def reverse(task):
    texts = [text for text in task.texts if text]
    if os.path.exists(os.environ.get("DELAY_BROKEN_WHILE", "")):  # noqa: PTH110
        raise OSError("The disk is gone.")
    if "kill the worker" in texts:
        raise RuntimeError("CUDA error: an illegal memory access was encountered")
    if "hang the worker" in texts:
        time.sleep(600)
    for text in texts:
        if text.startswith("raise"):
            raise ValueError(f"cannot read {text}")
    time.sleep(task.job.spec.seconds)
    body = [text and f"{text[::-1]} {task.state.get('sum')}" for text in task.texts]
    return Result(body, len(texts), {"letters": sum(map(len, texts))})


def finish(task):
    last = Chunk("reverse", task.job.stages["reverse"].chunks - 1)
    return Result([len(task.job.result(last).body)], 1, {})


def submit_delay(lines, store, broker="", chunk_size=2, progress=ignore, **settings):
    with scan(lines, chunk_size=chunk_size, progress=progress) as corpus:
        spec = DelaySpec(inputs={"corpus": corpus.input}, **settings)
        return submit(spec, {"corpus": corpus}, Store(store), choose_driver(broker, "cpu"))


def outputs(job):
    stored = job._stored
    return [
        stored.result(Chunk(stage.name, number)).body
        for stage in stored.stages.values()
        for number in range(stage.chunks)
    ]
