"""The aggregator's loop: keeps the ledger in step with the store."""

import logging
import threading

from corpusmill_workers.cluster.ledger import Ledger
from corpusmill_workers.cluster.messages import send_tickets
from corpusmill_workers.errors import UnknownJobError
from corpusmill_workers.jobs.coordinator import Coordinator
from corpusmill_workers.jobs.job import StoredJob, active_job_ids, active_mark
from corpusmill_workers.jobs.spec import QUEUES
from corpusmill_workers.jobs.store import Store

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, ledger: Ledger, store: Store) -> None:
        self.ledger, self.store = ledger, store
        self._coordinators: dict[str, tuple[str, Coordinator]] = {}
        self._lock = threading.RLock()  # The timer and Celery's task each have a thread.

    def sweep(self) -> None:
        """Makes up for whatever was lost: a worker, a message, or all that Redis held."""
        with self._lock:
            self.ledger.reap()
            known, active = (
                self.ledger.jobs() | self._coordinators.keys(),
                active_job_ids(self.store),
            )
            for job_id in known.difference(active):
                self._drop(job_id)
            for job_id in active:
                try:
                    self.advance(job_id)
                except Exception as error:  # One job's trouble must not stop the others.
                    logger.error("Job %s: %s", job_id, error)
                    self.ledger.report_trouble(job_id, str(error))
            for queue in QUEUES:
                send_tickets(self.ledger, queue)

    def advance(self, job_id: str) -> str:
        with self._lock:
            self.ledger.clear_nudged(job_id)
            if not (coordinator := self._coordinator(job_id)):
                return self._drop(job_id)
            job, ready = coordinator.job, coordinator.advance()
            for chunk, reason in self.ledger.dead(job_id).items():
                job.raise_flag(f"dead.{chunk}", reason)
                ready.flags.dead.append(chunk)
            if ready.finished or ready.flags.cancelled or ready.flags.dead:
                job.set_active(False)
                return self._drop(job_id)
            if stage := ready.stage:
                self.ledger.offer(job_id, self.store.id, stage.queue, stage.name, ready.numbers)
            for chunk in ready.urgent:
                queue = job.stages[chunk.stage].queue
                self.ledger.insist(job_id, self.store.id, queue, chunk)
                send_tickets(self.ledger, queue)
            return f"{ready.numbers.start} chunks done" if stage else "redoing chunks"

    def _coordinator(self, job_id: str) -> Coordinator | None:
        mark = active_mark(self.store, job_id)
        if mark is None:
            return None
        if self._coordinators.get(job_id, (None,))[0] != mark:
            try:
                self._coordinators[job_id] = mark, Coordinator(StoredJob(self.store, job_id))
            except UnknownJobError:
                self.store.remove(f"active/{job_id}")
                return None
        self.ledger.adopt(job_id, mark)
        return self._coordinators[job_id][1]

    def _drop(self, job_id: str) -> str:
        self._coordinators.pop(job_id, None)
        self.ledger.forget(job_id)
        return "no longer running"
