"""`corpusmill doctor`: tries each thing that a job depends on."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from redis import ResponseError

from corpusmill.job import Location
from corpusmill.overview import cluster_status
from corpusmill_workers import __version__
from corpusmill_workers.cluster.broker import Broker
from corpusmill_workers.cluster.choice import broker_url
from corpusmill_workers.cluster.worker import device_problem
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.errors import BrokerError, CorpusmillError, DeviceError
from corpusmill_workers.hardware import usable_cores, visible_gpus
from corpusmill_workers.jobs.models import locate
from corpusmill_workers.jobs.store import Store


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def diagnose(
    *, broker: str | None = None, store: Location | None = None, models: Sequence[Location] = ()
) -> list[Check]:
    probes: dict[str, Callable[[], str]] = {"store": partial(_store, store), "devices": _devices}
    if broker_url(broker):
        probes |= {"broker": partial(_broker, broker), "workers": partial(_workers, broker, store)}
    probes |= {f"model {model}": partial(_model, model) for model in models}
    checks = []
    for name, probe in probes.items():
        try:
            checks.append(Check(name, True, probe()))
        except CorpusmillError as error:
            checks.append(Check(name, False, str(error)))
    return checks


def _store(location: Location | None) -> str:
    store, key = Store(location), f"probe-{secrets.token_hex(4)}"
    identity = store.id
    store.create(key, b"first")
    store.create(key, b"second")
    kept = store.read(key)
    store.remove(key)
    if kept != b"first":
        raise CorpusmillError(
            f"{store.location} lets a file be overwritten, so a late worker could replace a "
            "result. Use a store with conditional writes."
        )
    return f"{store.location} is writable (id {identity})"


def _devices() -> str:
    if not (gpus := visible_gpus()):
        return f"no GPU; {usable_cores()} cores"
    if problem := device_problem(f"cuda:{len(gpus) - 1}"):
        raise DeviceError(problem)
    return f"{len(gpus)} GPUs, and torch sees them"


def _broker(url: str | None) -> str:
    broker = Broker(url)
    with broker.explained():
        broker.client.ping()
        with suppress(ResponseError):  # Hosted services may hide INFO.
            info = broker.client.info()
            if info["maxmemory"] and info["maxmemory_policy"] != "noeviction":
                raise BrokerError("Redis may evict our keys. Set maxmemory-policy to noeviction.")
    return f"{broker.location} answers"


def _workers(broker: str | None, store: Location | None) -> str:
    status = cluster_status(broker=broker, store=store)
    if status.problems:
        raise CorpusmillError(" ".join(status.problems))
    return f"{len(status.workers)} alive, all on this store and version {__version__}"


def _model(model: Location) -> str:
    checkpoint = locate(model)
    load_tokenizer(checkpoint)
    return f"a {checkpoint.model_type} model with its tokenizer"
