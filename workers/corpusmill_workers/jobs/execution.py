"""Runs one chunk and stores its result, the same way in a worker as in the calling process."""

import pkgutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from corpusmill_workers.jobs import history, records
from corpusmill_workers.jobs.job import Chunk, StoredJob
from corpusmill_workers.jobs.narrowing import Lines, Probes, run_around_bad_lines
from corpusmill_workers.jobs.records import Json, Record
from corpusmill_workers.jobs.runtime import Runtime


@dataclass(frozen=True)
class Task:
    """All that a handler is given."""

    job: StoredJob
    chunk: Chunk
    runtime: Runtime
    state: Json  # The stage's steering state for this chunk.
    texts: list[str | None]  # None for a line to skip.


class Result(NamedTuple):
    body: Any
    rows: int
    summary: Json  # For the steering, which never reads the body.


Handler = Callable[[Task], Result]
PLAIN_SENTENCE = "This is a test."


def execute(job: StoredJob, chunk: Chunk, runtime: Runtime, probes: Probes | None = None) -> Json:
    """Returns the chunk's summary. A chunk that is done already is not run again."""
    if done := job.summary(chunk):
        return done
    began, stage = time.monotonic(), job.stages[chunk.stage]
    state = history.entry_after(job, stage, stage.steering.basis(chunk.number))["state"]
    texts: list[str | None] = []
    if stage.input:
        lines = job.input(stage.input, chunk.number).body
        texts = lines["texts"]
        for place in lines["repeats"]:
            texts[place] = None
    handler: Handler = pkgutil.resolve_name(stage.handler)
    task = Task(job, chunk, runtime, state, texts)

    def run(lines: Lines) -> Result:
        chosen = [text if place in (lines or ()) else None for place, text in enumerate(texts)]
        if lines is None:
            chosen[0] = PLAIN_SENTENCE
        try:
            return handler(replace(task, texts=chosen))
        except RuntimeError as error:
            if "CUDA error" in str(error) or "[CUDA]" in str(error):
                runtime.lose_device(str(error).partition("\n")[0])
            raise

    with runtime.lock:
        result, errors = run_around_bad_lines(run, len(texts), probes or Probes())
    summary = result.summary | {
        "lines": len(texts),
        "rows": result.rows,
        "errors": sorted(errors.items()),
        "worker": runtime.name,
        "seconds": round(time.monotonic() - began, 4),
        "finished": round(time.time(), 3),
    }
    if job.exists():
        records.write(job.store, job.result_key(chunk), Record(summary, result.body))
    return summary
