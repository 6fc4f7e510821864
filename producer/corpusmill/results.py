"""The results of a job's last stage, in order, while it runs or afterwards."""

from collections.abc import Iterable, Iterator

from corpusmill_workers.errors import DamagedResultError
from corpusmill_workers.jobs.coordinator import WINDOW
from corpusmill_workers.jobs.job import Chunk, StoredJob
from corpusmill_workers.jobs.records import Record
from corpusmill_workers.jobs.spec import Stage
from corpusmill_workers.jobs.status import JobStatus

KEEPING_UP = 8  # Chunks that may be done and not yet read.


class Results:
    """Each of `statuses` releases those of `chunks` that were done by then."""

    status: JobStatus  # The latest.

    def __init__(
        self,
        job: StoredJob,
        stage: Stage,
        chunks: range,
        statuses: Iterable[JobStatus],
        partial: bool,
    ) -> None:
        self._job, self._stage, self._statuses, self._partial = job, stage, statuses, partial
        self._chunks, self._read, self._done = chunks, 0, 0

    @property
    def is_waiting(self) -> bool:
        """Whether the job, rather than its reader, sets the pace."""
        running = self.status.state != "done" and not self._partial
        return running and self._done - self._read <= KEEPING_UP

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        job, lost = self._job, 0
        for number in filter(self._chunks.__contains__, self._numbers()):
            chunk = Chunk(self._stage.name, number)
            result = job.result(chunk)
            if result is None and number < self._done:
                job.raise_flag(f"redo.{chunk}")
                lost += 1
            # After one loss, read on only to find the others, so that one resume mends them all.
            if result and (self._partial or not lost):
                yield number, result
        if lost and not self._partial:
            raise DamagedResultError(
                f"{lost} of the results of job {job.id} are torn, altered or missing. "
                f"`corpusmill resume {job.id}` makes them again."
            )

    def _numbers(self) -> Iterator[int]:
        for status in self._statuses:
            self.status = status
            self._done = status.chunks_done if status.stage == self._stage.name else 0
            while self._read < self._done:
                yield self._read
                self._read += 1
        # A stage that has ended may have run chunks that turned out not to be needed.
        if self._done < self.status.chunks:
            yield from range(self._read, min(self._stage.chunks, self._done + WINDOW))
