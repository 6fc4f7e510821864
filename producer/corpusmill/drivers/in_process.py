"""Runs a job's chunks in the calling process."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import takewhile

from corpusmill.drivers.watcher import Statuses, Watcher
from corpusmill.progress import OnProgress
from corpusmill_workers.jobs.coordinator import Coordinator, Ready
from corpusmill_workers.jobs.execution import CHUNKS_AT_ONCE, execute, gains_from_overlap
from corpusmill_workers.jobs.job import Chunk, StoredJob
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.jobs.runtime import Runtime
from corpusmill_workers.jobs.store import Store


@cache
def _runtime(device: str) -> Runtime:
    """Kept, so that a second call from a notebook finds its model loaded."""
    return Runtime(device=device)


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
