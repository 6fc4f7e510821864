"""A job through 100 random kills, and how soon a dead worker's chunk runs again."""

import os
import tempfile
import time
from pathlib import Path

from benchmarks.common import parser
from support.chaos import kill_at_random
from support.cluster import ENVIRONMENT, Cluster, kill
from support.delay import outputs, submit_delay

arguments = parser(__doc__, data=False)
arguments.add_argument("--kills", type=int, default=100)
arguments.add_argument("--seed", type=int, default=0)
options = arguments.parse_args()
os.environ.update(ENVIRONMENT)
lines = [f"line {number}" for number in range(60 * options.kills)]

with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder), lease=15) as cluster:
    cluster.aggregator()
    doomed = cluster.worker()
    submit_delay(lines[:1], cluster.store, cluster.broker, seconds=60)
    cluster.chunk_of(doomed)
    kill(doomed)
    began = time.monotonic()
    cluster.chunk_of(cluster.worker())
    print(f"At the default lease, the chunk ran again after {time.monotonic() - began:.1f} s.")

with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
    undisturbed = submit_delay(lines, Path(folder, "undisturbed"))
    undisturbed.wait()
    job = submit_delay(lines, cluster.store, cluster.broker, seconds=0.2)
    killed = kill_at_random(cluster, job, options.kills, options.seed)
    job.wait()
    same = outputs(job) == outputs(undisturbed)
    print(f"{killed.total()} kills {dict(killed)}; the same output: {same}")
    raise SystemExit(not same)
