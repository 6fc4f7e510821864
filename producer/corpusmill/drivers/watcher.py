"""What whoever waits for a job is told of it."""

import logging
from collections.abc import Generator, Iterable

from corpusmill.progress import OnProgress, Progress
from corpusmill_workers.errors import IncompleteJobError
from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.status import JobStatus, StatusReader

logger = logging.getLogger("corpusmill")

Statuses = Generator[JobStatus, None, None]  # Until the job is done, or can go no further.


class Watcher:
    """Reports progress, and says each piece of news once."""

    def __init__(self, job: StoredJob, progress: OnProgress) -> None:
        self._reader, self._progress = StatusReader(job), progress
        self._said: set[str] = set()

    def look(self) -> JobStatus:
        try:
            status = self._reader.read()
        finally:
            if not self._reader.job.exists():
                raise IncompleteJobError(f"Job {self._reader.job.id} was deleted.")
        counts = (status.lines_done, status.lines, "lines")
        if not status.lines:
            counts = (status.chunks_done, status.chunks, "chunks")
        self._progress(Progress(status.stage, *counts, status.measures))
        # A note's figures change from chunk to chunk; its subject comes before the colon.
        self.say(note.partition(":")[0] + "." for note in status.notes if status.state != "done")
        return status

    def say(self, messages: Iterable[str]) -> None:
        for message in messages:
            if message not in self._said:
                self._said.add(message)
                logger.warning("%s", message)


def incomplete(status: JobStatus, errors: list[str] | None = None) -> IncompleteJobError:
    resume = f"`corpusmill resume {status.job}`"
    if status.errors and status.chunks_done == status.chunks:  # It ran, and fell short.
        why = f"failed. {status.errors[0]} Export takes --partial, for what there is"
    elif errors := errors or status.errors:
        why = f"failed. {errors[0]} Once that is mended, {resume} goes on from here"
    elif status.state == "splitting":
        why = "does not have all its input yet. If its command was stopped, run that again"
    elif status.state == "submitted":
        why = "is still running. Wait for it, or export what is done with --partial"
    else:
        why = f"is {status.state}. {resume} goes on with it, and export takes --partial"
    return IncompleteJobError(f"Job {status.job} {why}.")
