"""Real Redis and real Celery workers on loopback, to start, pause and kill."""

import os
import secrets
import signal
import time
from contextlib import suppress
from pathlib import Path

from corpusmill.machine.processes import CORPUSMILL, free_port, spawn
from corpusmill.machine.redis_server import RedisServer
from corpusmill_workers.cluster.broker import Broker
from corpusmill_workers.cluster.ledger import Ledger
from corpusmill_workers.errors import BrokerError
from support.delay import KIND

ENVIRONMENT = {"CORPUSMILL_KINDS": KIND, "PYTHONPATH": str(Path(__file__).parents[1])}


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(BrokerError):
            if found := condition():
                return found
        time.sleep(0.02)
    raise TimeoutError(f"Still waiting after {seconds} s.")


def signal_group(process, number):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, number)


def kill(process):
    signal_group(process, signal.SIGKILL)
    process.wait()


class Cluster:
    def __init__(self, folder, store=None, lease=2):
        self.folder, self.store, self.lease = folder, str(store or folder / "store"), lease
        self.password = secrets.token_hex(8)
        self.server = RedisServer(folder, free_port(), self.password)
        self.broker = self.server.url
        self.ledger = Ledger(Broker(self.broker))
        self.environment = {"CORPUSMILL_BROKER": self.broker, "CORPUSMILL_STORE": self.store}
        self.environment |= ENVIRONMENT
        self.processes = []

    def __enter__(self):
        self.start_redis()
        return self

    def __exit__(self, *_):
        for process in self.processes:
            if process.poll() is None:
                kill(process)

    def start_redis(self):
        self.redis = self.server.start()
        self.processes.append(self.redis)

    def spawn(self, *arguments, **environment):
        log = self.folder / f"{len(self.processes)}.log"
        command = [*CORPUSMILL, *map(str, arguments)]
        self.processes.append(spawn(command, log, self.environment | environment))
        self.processes[-1].log = log
        return self.processes[-1]

    def worker(self, *options, queue="translate", **environment):
        fixed = ["--device", "cpu", "--threads", 1, "--lease", self.lease]
        return self.spawn("worker", "--queue", queue, *fixed, *options, **environment)

    def aggregator(self, *options):
        return self.worker(*options, queue="aggregate")

    def wait_for_workers(self, count):
        wait_until(lambda: len(self.ledger.workers()) >= count)

    def chunk_of(self, worker):
        """Waits until `worker` holds a lease, and says on what."""

        def held():
            return [
                each.chunk for each in self.ledger.running() if f"-{worker.pid}@" in each.worker
            ]

        return wait_until(held)[0]

    def logs(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.log")))
