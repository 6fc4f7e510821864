"""Starts one Celery worker, pinned to its queues and its device."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Self

from pydantic import Field, model_validator

from corpusmill_workers import __version__
from corpusmill_workers.cluster.broker import Broker
from corpusmill_workers.cluster.health import require_same_store
from corpusmill_workers.cluster.ledger import Ledger, WorkerInfo
from corpusmill_workers.errors import BrokerError, DeviceError
from corpusmill_workers.hardware import visible_gpus
from corpusmill_workers.jobs.spec import AGGREGATE, QUEUES, Settings
from corpusmill_workers.jobs.store import Store

SETTINGS_VARIABLE = "CORPUSMILL_WORKER_SETTINGS"


def name_ending(pid: int) -> str:
    """Of the worker that is this machine's process `pid`."""
    return f"-{pid}@{socket.gethostname()}"


class WorkerSettings(Settings):
    queues: list[str] = Field(min_length=1)
    gpu: int | None = Field(None, ge=0)
    device: str = "auto"
    threads: int | None = Field(None, ge=1)
    max_models: int = Field(2, ge=1)
    lease: float = Field(15.0, ge=1)
    patience: float = Field(300.0, ge=0)
    time_limit: int = Field(6 * 3600, ge=1)
    metrics_port: int | None = Field(None, ge=1, le=65535)
    metrics_address: str = "127.0.0.1"
    pid: int = Field(default_factory=os.getpid)

    @model_validator(mode="after")
    def _queues_are_known(self) -> Self:
        if not {*self.queues} <= {*QUEUES, AGGREGATE}:
            raise ValueError(f"--queue takes {', '.join(QUEUES)} or {AGGREGATE}.")
        if AGGREGATE in self.queues and len(self.queues) > 1:
            raise ValueError(f"--queue {AGGREGATE} must run alone, or chunks would hold it up.")
        return self

    @property
    def place(self) -> str:
        return self.device if self.gpu is None else f"gpu{self.gpu}"

    @property
    def name(self) -> str:
        place = self.place.replace(":", "")
        return f"{'+'.join(self.queues)}-{place}{name_ending(self.pid)}"

    def info(self, store: Store) -> WorkerInfo:
        return WorkerInfo(self.name, self.queues, self.place, store.id, store.location, __version__)


def run_worker(settings: WorkerSettings, broker: Broker, store: Store) -> None:
    """Until SIGTERM or Ctrl-C, after which it finishes its chunk."""
    ledger = Ledger(broker)
    require_same_store(ledger.workers(), store)
    settings = _pinned(settings)
    # The pool process starts afresh, and the environment keeps the password out of `ps`.
    os.environ["CORPUSMILL_BROKER"], os.environ["CORPUSMILL_STORE"] = broker.url, store.url
    os.environ[SETTINGS_VARIABLE] = settings.model_dump_json()
    if settings.threads:
        os.environ["RAYON_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(settings.threads)
    app = broker.app
    app.conf.update(imports=["corpusmill_workers.cluster.tasks"])
    app.set_default()
    app.set_current()
    worker = app.Worker(
        hostname=settings.name,
        queues=settings.queues,
        pool_cls="prefork",
        concurrency=1,
        time_limit=settings.time_limit,
        loglevel="WARNING" if AGGREGATE in settings.queues else "INFO",
        without_gossip=True,
        without_mingle=True,
        quiet=True,
    )
    print(f"{settings.name} serves {store.location} through {broker.location}", file=sys.stderr)
    worker.start()
    with suppress(BrokerError):
        ledger.announce(settings.info(store), 0)


def _pinned(settings: WorkerSettings) -> WorkerSettings:
    if AGGREGATE in settings.queues or (settings.device == "cpu" and settings.gpu is None):
        return settings.model_copy(update={"device": "cpu", "gpu": None})
    gpus, gpu = visible_gpus(), settings.gpu
    if gpu is None and settings.device == "auto" and not gpus:
        return settings.model_copy(update={"device": "cpu"})
    if gpu is None and settings.device == "auto":
        gpu = 0
    if gpu is not None:
        if gpu >= len(gpus):
            raise DeviceError(
                f"There is no GPU {gpu}: this machine shows {len(gpus)}. Check nvidia-smi and "
                "CUDA_VISIBLE_DEVICES, or use --device cpu."
            )
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[gpu]
        settings = settings.model_copy(update={"device": "cuda", "gpu": gpu})
    if problem := device_problem(settings.device):
        raise DeviceError(problem)
    return settings


def device_problem(device: str) -> str | None:
    """Asks in another process, so that this one never holds torch or a CUDA context."""
    code = (
        "import sys; from corpusmill_workers.engine.loading import resolve_device; "
        "resolve_device(sys.argv[1])"
    )
    answer = subprocess.run(
        [sys.executable, "-P", "-c", code, device], capture_output=True, text=True, check=False
    )
    return answer.stderr.strip().rpartition("Error: ")[2] if answer.returncode else None
