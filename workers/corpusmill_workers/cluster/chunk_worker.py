"""What a worker does with a ticket: claim a chunk, hold its lease, run it and commit."""

import logging
import os
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from corpusmill_workers.cluster.ledger import Lease, Ledger
from corpusmill_workers.cluster.messages import nudge
from corpusmill_workers.errors import (
    BrokerError,
    ChunkError,
    CorpusmillError,
    DamagedRecordError,
    ModelError,
    StoreError,
)
from corpusmill_workers.jobs.execution import execute
from corpusmill_workers.jobs.job import Chunk, StoredJob, active_mark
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


class ChunkWorker:
    def __init__(
        self, ledger: Ledger, store: Store, runtime: Runtime, lease_seconds: float, patience: float
    ) -> None:
        self.ledger, self.store, self.runtime = ledger, store, runtime
        self.lease_seconds, self.patience = lease_seconds, patience
        self._lease: Lease | None = None
        self._failures_in_a_row = 0

    def renew(self) -> None:
        """Called from the heartbeat's thread."""
        if lease := self._lease:
            self.ledger.renew(lease, self.lease_seconds)

    def work(self, queue: str, on_claim: Callable[[str], None]) -> str:
        """The answer shows in Flower and the logs, so it holds no corpus text."""
        lease = self.ledger.claim(queue, self.store.id, self.runtime.name, self.lease_seconds)
        if lease is None:
            return "no chunk was ready"
        self._lease, job, began = lease, None, round(time.time(), 3)
        job_id, _, chunk_name = lease.chunk.partition("/")
        try:
            if active_mark(self.store, job_id) != lease.past["mark"]:
                self.ledger.withdraw(job_id, lease.past["mark"])
                return "its job was withdrawn"
            on_claim(lease.chunk)
            job = StoredJob(self.store, job_id)
            probes = LedgerProbes(self.ledger, lease)
            summary = execute(job, Chunk.parse(chunk_name), self.runtime, probes)
        except Exception as error:
            raise CorpusmillError(self._fail(lease, job, error)) from None
        finally:
            self._lease = None
        self._failures_in_a_row = 0
        # If Redis is away, the result is in the store all the same, and the next sweep finds it.
        with suppress(BrokerError):
            # A chunk that was found done has had its rows counted.
            self.ledger.commit(lease, summary["rows"] if summary["finished"] >= began else 0)
            nudge(self.ledger, job_id)
        rate = summary["rows"] / max(summary["seconds"], 1e-4)
        result = f"{summary['rows']:,} rows, {rate:,.0f}/s"
        if "drop_rate" in summary:
            result += f", drop rate {summary['drop_rate']}"
        logger.info("Finished %s: %s", lease.chunk, result)
        return result

    def _fail(self, lease: Lease, job: StoredJob | None, error: Exception) -> str:
        # The text of an unforeseen exception may quote the corpus, so only the store gets it.
        reason, detail = str(error), error.detail if isinstance(error, ChunkError) else ""
        if not isinstance(error, CorpusmillError | OSError | ImportError | MemoryError):
            reason, detail = f"{type(error).__name__} in the worker.", str(error)
            logger.error("%s\n%s", reason, "".join(traceback.format_tb(error.__traceback__)))
        final = self._has_failed_enough(lease, error)
        self.ledger.report_trouble(lease.chunk.partition("/")[0], f"{self.runtime.name}: {reason}")
        if final and job:
            with suppress(StoreError):  # The disk may be full; the ledger has the reason too.
                job.raise_flag(
                    f"dead.{lease.chunk.partition('/')[2]}", f"{reason} {detail}".strip()
                )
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
            and failing_for < self.patience * 1000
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
