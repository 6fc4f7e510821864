"""The cluster's own cost, with a handler that only sleeps."""

import os
import tempfile
import time
from pathlib import Path

from benchmarks.common import parser
from corpusmill_workers.jobs.job import Chunk
from support.cluster import ENVIRONMENT, Cluster, wait_until
from support.delay import submit_delay


def run(cluster, chunks, seconds):
    """Wall time from the first chunk's start to the last one's end."""
    lines = [f"{time.time()} {number}" for number in range(chunks)]
    job = submit_delay(lines, cluster.store, cluster.broker, 1, seconds=seconds, steered=False)
    job.wait()
    summaries = [job._stored.summary(Chunk("reverse", number)) for number in range(chunks)]
    first = min(each["finished"] - each["seconds"] for each in summaries)
    return max(each["finished"] for each in summaries) - first


def efficiency(cluster, seconds):
    workers = 0
    for wanted in (1, 2, 4, 8, 16, 32):
        for _ in range(wanted - workers):
            cluster.worker()
        workers = wanted
        cluster.wait_for_workers(workers + 1)
        run(cluster, 2 * workers, 0.2)  # Each process imports its handler.
        rounds = 20
        taken = run(cluster, rounds * workers, seconds)
        overhead = (taken / rounds - seconds) * 1000
        print(f"{workers:2} workers: {rounds * seconds / taken:.1%}, {overhead:.1f} ms a chunk")


def backlog(cluster, pending):
    lines = [f"{pending} {number}" for number in range(pending)]
    job = submit_delay(lines, cluster.store, cluster.broker, 1)
    workers = [cluster.worker() for _ in range(2)]
    wait_until(lambda: job.status().chunks_done > 1100)
    began, first = time.monotonic(), job.status().chunks_done
    memory = cluster.ledger.broker.client.info()["used_memory"] / 1e6
    wait_until(lambda: job.status().chunks_done > 2900 or time.sleep(0.2))
    rate = (job.status().chunks_done - first) / (time.monotonic() - began)
    print(f"{pending:7,} chunks pending: {rate:.0f} chunks/s, Redis holds {memory:.1f} MB")
    job.cancel()
    for worker in workers:
        worker.terminate()
        worker.wait()


if __name__ == "__main__":
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--seconds", type=float, default=0.5, help="about an H100's chunk")
    options = arguments.parse_args()
    os.environ.update(ENVIRONMENT)
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder), lease=15) as cluster:
        cluster.aggregator()
        for pending in (4_000, 100_000):
            backlog(cluster, pending)
        efficiency(cluster, options.seconds)
