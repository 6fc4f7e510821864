"""The aggregator's account of a stage: one entry for each chunk, written in chunk order."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable

from corpusmill_workers.errors import DamagedRecordError, DamagedResultError
from corpusmill_workers.jobs import records
from corpusmill_workers.jobs.job import Chunk, StoredJob
from corpusmill_workers.jobs.records import Json, Record
from corpusmill_workers.jobs.spec import Stage


class _OutOfTimeError(Exception):
    pass


def count_written(exists: Callable[[int], bool], known: int, most: int) -> int:
    """How many of a series written in order exist, in a few look-ups rather than a listing."""
    step = 1
    while known + step <= most and exists(known + step - 1):
        known, step = known + step, step * 2
    unsure = range(known, min(known + step - 1, most))
    return known + bisect_left(unsure, True, key=lambda number: not exists(number))


def count_observed(job: StoredJob, stage: Stage, known: int = 0) -> int:
    return count_written(
        lambda number: job.store.exists(job.history_key(stage, number)), known, stage.chunks
    )


def entry_after(job: StoredJob, stage: Stage, observed: int) -> Json:
    """The steering state and totals after the first `observed` chunks."""
    if observed == 0:
        return {"state": stage.steering.start(), "lines": 0, "rows": 0}
    key = job.history_key(stage, observed - 1)
    try:
        entry = records.read_header(job.store, key)
    except DamagedRecordError:
        job.store.remove(key)
        entry = None
    if entry is None and job.store.exists(job.result_key(Chunk(stage.name, observed - 1))):
        entry = observe(job, stage, observed - 1, entry_after(job, stage, observed - 1))
    if entry is None:
        raise DamagedRecordError(f"{key} in the store is lost. Delete the job and run it again.")
    return entry


def observe(
    job: StoredJob, stage: Stage, number: int, previous: Json, seconds: float = math.inf
) -> Json | None:
    """Write the entry for a chunk, if it is done.

    A steering that must first recall earlier chunks gets `seconds`, and goes on at the next call.
    """
    deadline = time.monotonic() + seconds
    if (summary := job.summary(Chunk(stage.name, number))) is None:
        return None

    def summary_of(earlier: int) -> Json:
        if time.monotonic() > deadline:
            raise _OutOfTimeError
        return job.required(job.summary, Chunk(stage.name, earlier))

    try:
        stage.steering.recall(number, summary_of)
    except (DamagedResultError, _OutOfTimeError):
        return None
    entry = {
        "state": stage.steering.observe(previous["state"], summary),
        "lines": previous["lines"] + summary["lines"],
        "rows": previous["rows"] + summary["rows"],
        "chunk": {name: summary[name] for name in ("worker", "rows", "seconds", "finished")},
    }
    records.write(job.store, job.history_key(stage, number), Record(entry))
    return entry
