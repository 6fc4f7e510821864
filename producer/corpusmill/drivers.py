"""The two ways to get a job done: in this process, or by waiting for the cluster."""

import logging
import time
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import takewhile

from corpusmill.progress import OnProgress, Progress
from corpusmill_workers.errors import BrokerError, IncompleteJobError
from corpusmill_workers.jobs.coordinator import Coordinator, Ready
from corpusmill_workers.jobs.execution import CHUNKS_AT_ONCE, execute, gains_from_overlap
from corpusmill_workers.jobs.job import Chunk, StoredJob
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.jobs.runtime import Runtime
from corpusmill_workers.jobs.status import JobStatus, StatusReader
from corpusmill_workers.jobs.store import Store

logger = logging.getLogger("corpusmill")

Statuses = Generator[JobStatus, None, None]  # Until the job is done, or can go no further.

POLL_SECONDS = 0.2
PATIENCE_SECONDS = 8  # A worker that is starting needs about this long to show itself.


@cache
def _runtime(device: str) -> Runtime:
    """Kept, so that a second call from a notebook finds its model loaded."""
    return Runtime(device=device)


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


class InProcess:
    def __init__(self, device: str) -> None:
        self.device = device

    def check(self, store: Store) -> None:
        """There is nothing to reach."""

    def start(self, job: StoredJob) -> None:
        job.reopen()

    def hurry(self, job: StoredJob) -> None:
        """Nothing runs until `watch`."""

    def watch(self, job: StoredJob, progress: OnProgress) -> Statuses:
        """Runs the job, and gives its status between chunks."""
        coordinator, watcher = Coordinator(job), Watcher(job, progress)
        runtime, threads = _runtime(self.device), ThreadPoolExecutor(CHUNKS_AT_ONCE, "chunk")
        running: dict[Chunk, Future[Json]] = {}
        try:
            while True:
                ready, status = coordinator.advance(), watcher.look()
                wanted = _next_chunks(ready)
                for chunk in takewhile(
                    lambda each: gains_from_overlap(job.id, each, runtime), wanted
                ):
                    if chunk not in running and len(running) < CHUNKS_AT_ONCE:
                        running[chunk] = threads.submit(execute, job, chunk, runtime)
                yield status
                if running:
                    running.pop(next(iter(running))).result()
                elif wanted:
                    execute(job, wanted[0], runtime)  # In this thread, where Ctrl-C stops it.
                else:
                    return
        finally:
            threads.shutdown(wait=False)  # Ctrl-C does not wait for the chunks in flight.


def _next_chunks(ready: Ready) -> list[Chunk]:
    later = ready.numbers[1:CHUNKS_AT_ONCE]
    chunks = ready.urgent + [Chunk(ready.stage.name, number) for number in later if ready.stage]
    return [] if ready.flags.cancelled else chunks


class OnCluster:
    def __init__(self, url: str) -> None:
        from corpusmill_workers.cluster.broker import Broker
        from corpusmill_workers.cluster.ledger import Ledger

        self.ledger = Ledger(Broker(url))

    def check(self, store: Store) -> None:
        from corpusmill_workers.cluster.health import require_same_store

        require_same_store(self.ledger.workers(), store)

    def start(self, job: StoredJob) -> None:
        if self.ledger.dead(job.id):
            self.ledger.forget(job.id)
        job.reopen()
        job.set_active(True)

    def hurry(self, job: StoredJob) -> None:
        from corpusmill_workers.cluster.messages import nudge

        with suppress(BrokerError):  # The aggregator finds the job in the store in any case.
            nudge(self.ledger, job.id)

    def problems(self, job: StoredJob, queue: str) -> list[str]:
        from corpusmill_workers.cluster.health import job_problems

        return job_problems(self.ledger, job.store, job.id, queue)

    def watch(self, job: StoredJob, progress: OnProgress) -> Statuses:
        watcher, moved, last = Watcher(job, progress), time.monotonic(), None
        while (status := watcher.look()).state not in ("done", "failed", "cancelled"):
            if status != last:
                moved, last = time.monotonic(), status
            if status.state == "unfinished":  # The aggregator acted on a flag that is gone now.
                job.set_active(True)
            if time.monotonic() - moved > PATIENCE_SECONDS:
                watcher.say(self._why_stalled(job, status))
                moved += 2
            next_look = time.monotonic() + POLL_SECONDS
            yield status
            time.sleep(max(0, next_look - time.monotonic()))
        yield status

    def _why_stalled(self, job: StoredJob, status: JobStatus) -> list[str]:
        from corpusmill_workers.cluster.health import require_same_store

        try:
            workers, dead = self.ledger.workers(), self.ledger.dead(job.id)
            problems = self.problems(job, status.queue)
        except BrokerError as error:
            return [f"{error} The job will go on when it is back."]
        require_same_store(workers, job.store)
        require_same_store(workers, job.store, status.queue)
        if dead:  # And not in the store, which must be full.
            raise incomplete(status, list(dead.values()))
        if status.state == "splitting":
            problems.append(incomplete(status).args[0])
        return problems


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
