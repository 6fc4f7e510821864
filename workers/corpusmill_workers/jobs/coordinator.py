"""Works out from the store which chunks of a job can run. Both drivers are loops around it."""

from bisect import bisect_right
from typing import NamedTuple

from corpusmill_workers.jobs import history
from corpusmill_workers.jobs.job import Chunk, Flags, StoredJob
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.jobs.spec import Stage

WINDOW = 1024  # Chunks of one job that are open at once, which bounds the ledger.
RECALL_SECONDS = 1  # At a time, so that one large job does not hold up the others.
UNSTEERED_CHUNKS = 4


def lagged_basis(index: int) -> int:
    """Far enough behind that many chunks can run at once, and fixed so that a job is repeatable."""
    return 0 if index < UNSTEERED_CHUNKS else max(index // 2, index - WINDOW) + 1


class Ready(NamedTuple):
    """Chunks that may run. The first of `numbers` is not done; later ones may be."""

    stage: Stage | None  # None when every stage is complete.
    numbers: range
    flags: Flags

    @property
    def urgent(self) -> list[Chunk]:
        """The chunks that hold up the rest."""
        first = [Chunk(self.stage.name, self.numbers[0])] if self.stage and self.numbers else []
        return [*self.flags.redo, *first]

    @property
    def finished(self) -> bool:
        return self.stage is None and not self.flags.redo


class Coordinator:
    """What it remembers only saves reading the store again; any number of them may run at once."""

    def __init__(self, job: StoredJob) -> None:
        self.job = job
        self._remaining = list(job.stages.values())
        self._observed = self._split = 0
        self._entry: Json | None = None

    def advance(self) -> Ready:
        """Observe the results that have come in, and say what can run now. Idempotent."""
        flags = self.job.flags()
        for chunk in list(flags.redo):
            if self.job.store.exists(self.job.result_key(chunk)):
                self.job.lower_flag(f"redo.{chunk}")
                flags.redo.remove(chunk)
        while self._remaining:
            stage = self._remaining[0]
            if self._observed_of(stage) < (length := self._length(stage)):
                return Ready(stage, self._runnable(stage, length), flags)
            self._remaining.pop(0)
            self._observed, self._split, self._entry = 0, 0, None
        return Ready(None, range(0), flags)

    def _length(self, stage: Stage) -> int:
        assert self._entry is not None
        return stage.length(self._entry["state"])

    def _observed_of(self, stage: Stage) -> int:
        if self._entry is None:
            self._observed = history.count_observed(self.job, stage)
            self._entry = history.entry_after(self.job, stage, self._observed)
        while self._observed < self._length(stage) and (
            entry := history.observe(self.job, stage, self._observed, self._entry, RECALL_SECONDS)
        ):
            self._observed, self._entry = self._observed + 1, entry
        return self._observed

    def _runnable(self, stage: Stage, length: int) -> range:
        window = range(self._observed, min(length, self._observed + WINDOW))
        window = window[: bisect_right(window, self._observed, key=stage.steering.basis)]
        # A stage with no input of its own may read any, so it waits for the whole split.
        if stage.input is None:
            return window if is_split(self.job) else window[:0]
        name, store = stage.input, self.job.store
        self._split = history.count_written(
            lambda number: store.exists(self.job.input_key(name, number)),
            max(self._split, window.start),
            window.stop,
        )
        return range(window.start, min(window.stop, self._split))


def is_split(job: StoredJob) -> bool:
    return all(
        job.store.exists(job.input_key(name, each.chunks - 1))
        for name, each in job.spec.inputs.items()
        if each.chunks
    )
