"""Why a job on the cluster is not moving, in words."""

from corpusmill_workers import __version__
from corpusmill_workers.cluster.ledger import Ledger, WorkerInfo
from corpusmill_workers.errors import StoreError
from corpusmill_workers.jobs.spec import AGGREGATE
from corpusmill_workers.jobs.store import Store

SLOW_CHUNK_SECONDS = 1800
UP_MAY_BE_RUNNING = "If `corpusmill up` is running, it will do so when a device is free."


def require_same_store(workers: list[WorkerInfo], store: Store, queue: str = AGGREGATE) -> None:
    """Raises if the queue has workers and none of them sees this store."""
    serving = [worker for worker in workers if queue in worker.queues]
    if serving and all(worker.store_id != store.id for worker in serving):
        raise StoreError(_other_store(serving[0], store))


def worker_problems(workers: list[WorkerInfo], store: Store, queues: list[str]) -> list[str]:
    problems = [_other_store(each, store) for each in workers if each.store_id != store.id]
    problems += [
        f"{each.name} runs corpusmill {each.version}, and this is {__version__}. "
        "Install one version everywhere, or results may differ between workers."
        for each in workers
        if each.version != __version__
    ]
    served = {queue for each in workers if each.store_id == store.id for queue in each.queues}
    for queue in (AGGREGATE, *queues):
        if queue not in served:
            # `up` brings an aggregator, and starts other workers only as they are needed.
            otherwise = (
                f". {UP_MAY_BE_RUNNING}" if AGGREGATE in served else ", or run `corpusmill up`."
            )
            problems.append(
                f"No worker serves the {queue} queue, so its work is waiting. "
                f"Start one with `corpusmill worker --queue {queue}`{otherwise}"
            )
    return problems


def job_problems(ledger: Ledger, store: Store, job: str, queue: str) -> list[str]:
    slow = [
        f"Chunk {each.chunk} has been running on {each.worker} for over half an hour. "
        "If that worker is stuck, kill it and the chunk will run elsewhere."
        for each in ledger.running()
        if each.chunk.startswith(job) and each.seconds > SLOW_CHUNK_SECONDS
    ]
    return [*worker_problems(ledger.workers(), store, [queue]), *slow, *ledger.trouble(job)]


def _other_store(worker: WorkerInfo, store: Store) -> str:
    return (
        f"{worker.name} cannot see the store {store.location}: what it has at {worker.store} is "
        "a different store. Give every process the same --store, on a shared folder or S3."
    )
