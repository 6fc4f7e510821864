"""Runs one chunk and stores its result, the same way in a worker as in the calling process."""

import pkgutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from corpusmill_workers.jobs import history, records
from corpusmill_workers.jobs.interpreter import tuned_for_overlap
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
CHUNKS_AT_ONCE = 2  # One on the device, and one being prepared or written.
IDLE_SHARE = 0.1  # Host work of less than this share of the device's time is not worth hiding.

_taking_turns: set[Handler] = set()


def takes_turns(handler: Handler) -> Handler:
    """Marks a handler that uses the device only inside `Runtime.turn`, and is safe in threads.

    One chunk's host work then runs while another decodes. Any other handler runs alone.
    """
    _taking_turns.add(handler)
    return handler


def gains_from_overlap(job_id: str, chunk: Chunk, runtime: Runtime) -> bool:
    return f"{job_id}/{chunk.stage}" in runtime.overlapping


def execute(job: StoredJob, chunk: Chunk, runtime: Runtime, probes: Probes | None = None) -> Json:
    """Returns the stored summary, which is another run's if that one finished first."""
    if done := job.summary(chunk):
        return done
    began, stage = time.monotonic(), job.stages[chunk.stage]
    handler: Handler = pkgutil.resolve_name(stage.handler)
    imported, runtime.turns.waited, runtime.turns.held = time.monotonic(), 0.0, 0.0
    state = history.entry_after(job, stage, stage.steering.basis(chunk.number))["state"]
    texts: list[str | None] = []
    if stage.input:
        lines = job.input(stage.input, chunk.number).body
        texts = lines["texts"]
        for place in lines["repeats"]:
            texts[place] = None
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

    with tuned_for_overlap if handler in _taking_turns else runtime.lock:
        result, errors = run_around_bad_lines(run, len(texts), probes or Probes())
    now, turns, name = time.monotonic(), runtime.turns, f"{job.id}/{chunk.stage}"
    on_host = now - imported - turns.waited - turns.held
    if handler in _taking_turns and on_host > IDLE_SHARE * turns.held:
        runtime.overlapping.add(name)
    else:
        runtime.overlapping.discard(name)
    # Time that two chunks shared is counted once, so that rows over seconds is the throughput.
    seconds, runtime.last_finish = max(0, now - max(began, runtime.last_finish)), now
    summary = result.summary | {
        "lines": len(texts),
        "rows": result.rows,
        "errors": sorted(errors.items()),
        "worker": runtime.name,
        "seconds": round(seconds, 4),
        "finished": round(time.time(), 3),
    }
    if job.exists():
        records.write(job.store, job.result_key(chunk), Record(summary, result.body))
    return job.summary(chunk) or summary
