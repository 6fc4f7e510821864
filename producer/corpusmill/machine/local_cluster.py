"""`corpusmill up`: Redis, the aggregator, Flower and elastic workers on this machine."""

import fcntl
import json
import secrets
import shlex
import threading
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Self

from corpusmill.job import Location
from corpusmill.machine.processes import CORPUSMILL, free_port, spawn, stop, write_private
from corpusmill.machine.redis_server import RedisServer
from corpusmill.machine.supervisor import Service, WorkerPool, find_slots
from corpusmill_workers.cluster.broker import Broker
from corpusmill_workers.cluster.health import require_same_store
from corpusmill_workers.cluster.ledger import Ledger
from corpusmill_workers.errors import BrokerError, UsageError
from corpusmill_workers.jobs.spec import AGGREGATE
from corpusmill_workers.jobs.store import Store

DEFAULT_FOLDER = "~/.corpusmill/up"
GRACE_SECONDS = 10  # A chunk that takes longer is run again at the next start.


class LocalCluster:
    """A context manager. Pass its `broker` and `store` to a job.

    Given a `broker`, it joins that cluster with this machine's workers and starts nothing else.
    """

    def __init__(
        self,
        *,
        store: Location | None = None,
        broker: str | None = None,
        folder: Location = DEFAULT_FOLDER,
        device: str = "auto",
        workers: int | None = None,
        idle_seconds: float = 60,
        bind: str = "127.0.0.1",
        flower: bool = True,
    ) -> None:
        if device not in ("auto", "cpu"):
            raise UsageError("--device is auto or cpu here. CUDA_VISIBLE_DEVICES picks the GPUs.")
        self._store, self._joining = Store(store), bool(broker)
        self.store, self.broker = self._store.url, broker or ""
        self.folder = Path(folder).expanduser().absolute()
        self.environment_file = self.folder / "env"
        self.flower_url = self.flower_password = self.metrics_url = ""
        self._slots, self._idle_seconds = find_slots(device, workers), idle_seconds
        self._bind, self._flower = bind, flower
        self._services: list[Service] = []
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._lock(stack)
            environment = self._start_services(stack)
            ledger = Ledger(Broker(self.broker))
            require_same_store(ledger.workers(), self._store)
            pool = WorkerPool(self._slots, self.folder, environment, self._idle_seconds)
            # Children die with the thread that started them, so it must stop them itself.
            thread = threading.Thread(target=self._supervise, args=(ledger, pool), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(self._stopping.set)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _lock(self, stack: ExitStack) -> None:
        lock = stack.enter_context((self.folder / "lock").open("w"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(
                f"A cluster is already up in {self.folder}. Use it, or give another --folder."
            ) from None

    def _start_services(self, stack: ExitStack) -> dict[str, str]:
        stack.callback(self._stop_services)
        environment = {"CORPUSMILL_STORE": self.store}
        if self._joining:
            return environment | {"CORPUSMILL_BROKER": self.broker}
        redis_password, flower_password, port = self._secrets()
        redis = RedisServer(self.folder, port, redis_password, self._bind)
        self._services.append(Service("Redis", redis.start, self.folder / "redis.log"))
        self.broker = environment["CORPUSMILL_BROKER"] = redis.url
        environment["CORPUSMILL_FLOWER_PASSWORD"] = flower_password
        lines = (f"export {name}={shlex.quote(value)}\n" for name, value in environment.items())
        write_private(self.environment_file, "".join(lines))

        def serve(name: str, *arguments: object) -> None:
            log, command = self.folder / f"{name}.log", [*CORPUSMILL, *map(str, arguments)]
            self._services.append(Service(name, partial(spawn, command, log, environment), log))

        serve(
            "aggregator", "worker", "--queue", AGGREGATE, "--metrics-port", port := free_port(9464)
        )
        self.metrics_url = f"http://127.0.0.1:{port}/metrics"
        if self._flower:
            serve("flower", "flower", "--port", port := free_port(5555))
            self.flower_url, self.flower_password = f"http://127.0.0.1:{port}", flower_password
        return environment

    def _secrets(self) -> tuple[str, str, int]:
        """Kept between starts, so that waiting producers and remote workers can come back."""
        path = self.folder / "secrets.json"
        redis, flower, port = secrets.token_hex(16), secrets.token_hex(16), 6380
        if path.exists():
            redis, flower, port = json.loads(path.read_text())
        port = free_port(port)
        write_private(path, json.dumps([redis, flower, port]))
        return redis, flower, port

    def _supervise(self, ledger: Ledger, pool: WorkerPool) -> None:
        try:
            while not self._stopping.wait(0.25):
                for service in self._services:
                    service.keep_alive()
                with suppress(BrokerError):  # The workers carry on until Redis is back.
                    pool.scale(ledger.running(), ledger.open_chunks())
        finally:
            stop(pool.processes, GRACE_SECONDS)
            self._stop_services()

    def _stop_services(self) -> None:
        redis, others = self._services[:1], self._services[1:]
        for group in (others, redis):
            stop([service.process for service in group], GRACE_SECONDS)
