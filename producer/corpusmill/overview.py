"""The cluster at a glance."""

from dataclasses import dataclass

from corpusmill.job import Location
from corpusmill_workers.cluster.broker import Broker
from corpusmill_workers.cluster.health import worker_problems
from corpusmill_workers.cluster.ledger import Ledger, Running, WorkerInfo
from corpusmill_workers.jobs.job import active_job_ids
from corpusmill_workers.jobs.status import JobStatus, read_statuses
from corpusmill_workers.jobs.store import Store


@dataclass(frozen=True)
class ClusterStatus:
    broker: str
    store: str
    workers: list[WorkerInfo]
    open_chunks: dict[str, int]  # Ready or running, by queue.
    running: list[Running]
    jobs: list[JobStatus]  # Those that the cluster has yet to finish.
    problems: list[str]


def cluster_status(*, broker: str | None = None, store: Location | None = None) -> ClusterStatus:
    ledger, opened = Ledger(Broker(broker)), Store(store)
    workers, open_chunks = ledger.workers(), ledger.open_chunks()
    busy_queues = [queue for queue, count in open_chunks.items() if count]
    return ClusterStatus(
        ledger.broker.location,
        opened.location,
        workers,
        open_chunks,
        ledger.running(),
        read_statuses(opened, active_job_ids(opened)),
        worker_problems(workers, opened, busy_queues),
    )
