"""What a worker does with a ticket: claim a chunk, hold its lease, run it and commit."""

import logging
import os
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple, NoReturn

from corpusmill_workers.cluster.ledger import Lease, Ledger
from corpusmill_workers.cluster.messages import nudge
from corpusmill_workers.cluster.worker import WorkerSettings
from corpusmill_workers.errors import (
    BrokerError,
    ChunkError,
    CorpusmillError,
    DamagedRecordError,
    ModelError,
    StoreError,
)
from corpusmill_workers.jobs.execution import CHUNKS_AT_ONCE, execute, gains_from_overlap
from corpusmill_workers.jobs.job import StoredJob, active_mark
from corpusmill_workers.jobs.narrowing import Probes
from corpusmill_workers.jobs.runtime import Runtime
from corpusmill_workers.jobs.store import Store

logger = logging.getLogger(__name__)

TRIES = 3
LONGEST_PAUSE = 30


class WorkerRuntime(Runtime):
    def lose_device(self, reason: str) -> NoReturn:
        """Celery starts a new process, and the ledger counts a crash."""
        logger.critical("%s. This process is being replaced.", reason)
        os._exit(1)


class LedgerProbes(Probes):
    def __init__(self, ledger: Ledger, lease: Lease) -> None:
        self._ledger, self._lease, self.worker = ledger, lease, lease.past["worker"]
        self.crashes = int(lease.past.get("crashes", 0))
        self.tries = {lines: int(tries) for lines, tries in lease.noted("probe").items()}

    def note(self, lines: str, tries: int) -> None:
        super().note(lines, tries)
        self._ledger.note(self._lease, f"probe:{lines}", tries)


class Ahead(NamedTuple):
    """A chunk that was started before its ticket came."""

    lease: Lease
    answer: Future[str]
    began: float


class ChunkWorker:
    """Where host work would leave the device idle, each ticket also starts the next one's chunk."""

    def __init__(
        self, ledger: Ledger, store: Store, runtime: Runtime, settings: WorkerSettings
    ) -> None:
        self.ledger, self.store, self.runtime, self.settings = ledger, store, runtime, settings
        self._leases: dict[str, Lease] = {}
        self._threads = ThreadPoolExecutor(CHUNKS_AT_ONCE, "chunk")
        self._ahead: Ahead | None = None
        self._failures_in_a_row = 0

    def renew(self) -> None:
        """Called from the heartbeat's thread."""
        for lease in self._leases.copy().values():
            self.ledger.renew(lease, self.settings.lease)
        # Celery times only tickets, and this chunk's may have gone to another worker.
        ahead, limit = self._ahead, self.settings.time_limit
        if ahead and not ahead.answer.done() and time.monotonic() - ahead.began > limit:
            self.runtime.lose_device(f"{ahead.lease.chunk} is past the time limit")

    def work(self, queue: str, on_claim: Callable[[str], None]) -> str:
        """The answer shows in Flower and the logs, so it holds no corpus text."""
        if self._ahead and (self._ahead.answer.done() or self._ahead.lease.queue != queue):
            self.finish()
        ahead, self._ahead = self._ahead, None
        if (lease := ahead.lease if ahead else self._claim(queue)) is None:
            return "no chunk was ready"
        if self._can_overlap(lease):
            with suppress(BrokerError):
                if second := self._claim(queue, second_of=self.runtime.overlapping):
                    answer = self._threads.submit(self._run, second, None)
                    self._ahead = Ahead(second, answer, time.monotonic())
        if not ahead:
            return self._run(lease, on_claim)
        on_claim(lease.chunk)
        return ahead.answer.result()

    def finish(self) -> None:
        """Waits for a chunk that was started ahead."""
        if self._ahead and (error := self._ahead.answer.exception()):
            logger.warning("%s", error)
        self._ahead = None

    def _can_overlap(self, lease: Lease) -> bool:
        is_sound = lease.is_first_try and not self._failures_in_a_row
        return is_sound and gains_from_overlap(lease.job, lease.place, self.runtime)

    def _claim(self, queue: str, second_of: set[str] | None = None) -> Lease | None:
        name, seconds = self.runtime.name, self.settings.lease
        if lease := self.ledger.claim(queue, self.store.id, name, seconds, second_of):
            self._leases[lease.token] = lease
        return lease

    def _run(self, lease: Lease, on_claim: Callable[[str], None] | None) -> str:
        job, began = None, round(time.time(), 3)
        try:
            if active_mark(self.store, lease.job) != lease.past["mark"]:
                self.ledger.withdraw(lease.job, lease.past["mark"])
                return "its job was withdrawn"
            if on_claim:
                on_claim(lease.chunk)
            job = StoredJob(self.store, lease.job)
            summary = execute(job, lease.place, self.runtime, LedgerProbes(self.ledger, lease))
        except Exception as error:
            raise CorpusmillError(self._fail(lease, job, error)) from None
        finally:
            del self._leases[lease.token]
        self._failures_in_a_row = 0
        is_ours = summary["worker"] == self.runtime.name and summary["finished"] >= began
        # If Redis is away, the result is in the store all the same, and the next sweep finds it.
        with suppress(BrokerError):
            self.ledger.commit(lease, summary["rows"] if is_ours else None)
            nudge(self.ledger, lease.job)
        rate = summary["rows"] / max(summary["seconds"], 1e-4)
        result = f"{summary['rows']:,} rows, {rate:,.0f}/s"
        for steered in summary.keys() & {"drop_rate", "temperature"}:
            result += f", {steered.replace('_', ' ')} {summary[steered]}"
        logger.info("Finished %s: %s", lease.chunk, result)
        return result

    def _fail(self, lease: Lease, job: StoredJob | None, error: Exception) -> str:
        # The text of an unforeseen exception may quote the corpus, so only the store gets it.
        reason, detail = str(error), error.detail if isinstance(error, ChunkError) else ""
        if not isinstance(error, CorpusmillError | OSError | ImportError | MemoryError):
            reason, detail = f"{type(error).__name__} in the worker.", str(error)
            logger.error("%s\n%s", reason, "".join(traceback.format_tb(error.__traceback__)))
        final = self._has_failed_enough(lease, error)
        self.ledger.report_trouble(lease.job, f"{self.runtime.name}: {reason}")
        if final and job:
            with suppress(StoreError):  # The disk may be full; the ledger has the reason too.
                job.raise_flag(f"dead.{lease.place}", f"{reason} {detail}".strip())
        self.ledger.fail(lease, self.runtime.name, reason, final)
        # Pausing lets a sound worker take the chunk, if this one is at fault.
        time.sleep(min(LONGEST_PAUSE, 0.25 * 2**self._failures_in_a_row))
        self._failures_in_a_row = min(self._failures_in_a_row + 1, 10)
        return f"{lease.chunk}: {reason}"

    def _has_failed_enough(self, lease: Lease, error: Exception) -> bool:
        """Neither a short outage nor one broken worker among sound ones may fail a job."""
        may_pass = isinstance(error, StoreError | ModelError | OSError)
        failing_for = int(lease.past["since"]) - int(lease.past.get("failing", lease.past["since"]))
        if (
            may_pass
            and not isinstance(error, DamagedRecordError)
            and failing_for < self.settings.patience * 1000
        ):
            return False
        failed_on = {*lease.noted("failed"), self.runtime.name}
        able = {
            worker.name
            for worker in self.ledger.workers()
            if lease.queue in worker.queues and worker.store_id == self.store.id
        }
        failures = int(lease.past.get("failures", 0)) + 1
        return failures >= TRIES and (len(failed_on) >= TRIES or able <= failed_on)
