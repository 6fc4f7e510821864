"""Kills parts of a cluster at random while a job runs."""

import random
import time
from collections import Counter

from support.cluster import kill, wait_until


def kill_at_random(cluster, job, kills, seed, workers=3):
    """Returns how often each part was killed before the job ended."""
    rng, killed = random.Random(seed), Counter()
    aggregator, pool = cluster.aggregator(), [cluster.worker() for _ in range(workers)]
    while killed.total() < kills:
        # Waiting for progress makes sure that each kill hits a cluster at work.
        done = job.status().chunks_done
        wait_until(lambda: (now := job.status()).chunks_done != done or now.state == "done")  # noqa: B023
        time.sleep(rng.random() / 4)
        if job.status().state == "done":
            break
        [victim] = rng.choices(["worker", "aggregator", "redis", "flush"], [5, 2, 1, 1])
        killed[victim] += 1
        if victim == "worker":
            kill(pool.pop(rng.randrange(len(pool))))
            pool.append(cluster.worker())
        elif victim == "aggregator":
            kill(aggregator)
            aggregator = cluster.aggregator()
        elif victim == "redis":
            kill(cluster.redis)
            cluster.start_redis()
        else:
            cluster.ledger.broker.client.flushall()
    return killed
