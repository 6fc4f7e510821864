"""Hands a job to the cluster, and waits for it."""

import time
from contextlib import suppress

from corpusmill.drivers.watcher import Statuses, Watcher, incomplete
from corpusmill.progress import OnProgress
from corpusmill_workers.cluster.broker import Broker
from corpusmill_workers.cluster.health import job_problems, require_same_store
from corpusmill_workers.cluster.ledger import Ledger
from corpusmill_workers.cluster.messages import nudge
from corpusmill_workers.errors import BrokerError
from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.status import JobStatus
from corpusmill_workers.jobs.store import Store

POLL_SECONDS = 0.2
PATIENCE_SECONDS = 8  # A worker that is starting needs about this long to show itself.


class OnCluster:
    def __init__(self, url: str) -> None:
        self.ledger = Ledger(Broker(url))

    def check(self, store: Store) -> None:
        require_same_store(self.ledger.workers(), store)

    def start(self, job: StoredJob) -> None:
        if self.ledger.dead(job.id):
            self.ledger.forget(job.id)
        job.reopen()
        job.set_active(True)

    def hurry(self, job: StoredJob) -> None:
        with suppress(BrokerError):  # The aggregator finds the job in the store in any case.
            nudge(self.ledger, job.id)

    def problems(self, job: StoredJob, queue: str) -> list[str]:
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
