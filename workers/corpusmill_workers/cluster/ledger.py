"""Which chunks are ready and who holds the running ones. It can be rebuilt from the store.

Celery can lose or repeat a message, so a message is only a ticket to claim the next chunk here.
ledger.lua has the keys.
"""

import json
import secrets
from collections.abc import Collection
from dataclasses import asdict, dataclass
from importlib.resources import files
from typing import Any, NamedTuple

from corpusmill_workers.cluster.broker import Broker
from corpusmill_workers.jobs.job import Chunk
from corpusmill_workers.jobs.spec import QUEUES

MOST_TICKETS = 64  # Waiting in one queue; they are topped up after every commit.


@dataclass(frozen=True)
class WorkerInfo:
    name: str
    queues: list[str]
    device: str
    store_id: str
    store: str
    version: str


class Running(NamedTuple):
    chunk: str
    queue: str
    worker: str
    seconds: float


class Lease(NamedTuple):
    chunk: str  # JOB/STAGE.NUMBER
    token: str
    queue: str
    past: dict[str, str]  # The chunk's hash, which tells how earlier tries went.

    @property
    def job(self) -> str:
        return self.chunk.partition("/")[0]

    @property
    def place(self) -> Chunk:
        return Chunk.parse(self.chunk.partition("/")[2])

    @property
    def is_first_try(self) -> bool:
        return self.past.keys().isdisjoint(("crashes", "failures"))

    def noted(self, kind: str) -> dict[str, str]:
        return _with_prefix(self.past, f"{kind}:")


def _with_prefix(fields: dict[str, str], prefix: str) -> dict[str, str]:
    return {name[len(prefix) :]: value for name, value in fields.items() if name.startswith(prefix)}


class Ledger:
    def __init__(self, broker: Broker) -> None:
        self.broker = broker
        script = files(__package__).joinpath("ledger.lua").read_text()
        self._script = broker.client.register_script(script)

    def _run(self, *arguments: str | int) -> Any:
        with self.broker.explained():
            return self._script(args=arguments)

    def _command(self, name: str, key: str, *arguments: str | int) -> Any:
        with self.broker.explained():
            return self.broker.client.execute_command(name, f"corpusmill:{key}", *arguments)

    def offer(self, job: str, store_id: str, queue: str, stage: str, numbers: range) -> None:
        self._run("offer", job, store_id, queue, stage, numbers.start, numbers.stop)

    def insist(self, job: str, store_id: str, queue: str, chunk: Chunk) -> None:
        self._run("insist", queue, f"{job}/{chunk}", store_id)

    def claim(
        self,
        queue: str,
        store_id: str,
        worker: str,
        seconds: float,
        second_of: Collection[str] | None = None,
    ) -> Lease | None:
        """A chunk to run beside the worker's first must be spare, and of a stage in `second_of`."""
        token = secrets.token_hex(8)  # Random, so that it still fences after Redis is flushed.
        stages = () if second_of is None else (json.dumps(list(second_of)),)
        terms = int(seconds * 1000), *stages
        if not (claimed := self._run("claim", queue, store_id, worker, token, *terms)):
            return None
        chunk, fields = claimed
        return Lease(chunk, token, queue, dict(zip(fields[::2], fields[1::2], strict=True)))

    def renew(self, lease: Lease, seconds: float) -> bool:
        return bool(self._run("renew", lease.chunk, lease.token, int(seconds * 1000)))

    def note(self, lease: Lease, field: str, value: int) -> None:
        self._run("note", lease.chunk, lease.token, field, value)

    def commit(self, lease: Lease, rows: int | None) -> bool:
        """False if the lease is gone. `rows` is None if another run stored the result."""
        counted = () if rows is None else (rows,)
        return bool(self._run("commit", lease.chunk, lease.token, lease.queue, *counted))

    def fail(self, lease: Lease, worker: str, reason: str, final: bool) -> None:
        self._run("fail", lease.chunk, lease.token, lease.queue, worker, reason, int(final))

    def reap(self) -> None:
        """Put the chunks whose leases have run out ahead of new work."""
        self._run("reap")

    def forget(self, job: str) -> None:
        self._run("forget", job, *QUEUES)

    def adopt(self, job: str, mark: str) -> None:
        """Begin afresh if what we hold is of an earlier submission of the job."""
        self._run("adopt", job, mark, *QUEUES)

    def withdraw(self, job: str, mark: str) -> None:
        self._run("withdraw", job, mark, *QUEUES)

    def jobs(self) -> set[str]:
        return set(self._command("SMEMBERS", "jobs"))

    def dead(self, job: str) -> dict[Chunk, str]:
        dead = _with_prefix(self._command("HGETALL", f"job:{job}"), f"dead:{job}/")
        return {Chunk.parse(name): reason for name, reason in dead.items()}

    def tickets_wanted(self, queue: str) -> int:
        return self._run("tickets_wanted", queue, MOST_TICKETS)

    def mark_nudged(self, job: str) -> bool:
        """False if a message about this job is waiting already, so that they do not pile up."""
        with self.broker.explained():
            return bool(self.broker.client.set(f"corpusmill:nudged:{job}", 1, nx=True, ex=5))

    def clear_nudged(self, job: str) -> None:
        self._command("DEL", f"nudged:{job}")

    def report_trouble(self, job: str, trouble: str) -> None:
        """Why a job is held up, for whoever waits on it. It lapses unless repeated."""
        self._command("SET", f"trouble:{job}", trouble, "EX", 40)

    def trouble(self, job: str) -> list[str]:
        trouble = self._command("GET", f"trouble:{job}")
        return [f"{trouble} The cluster is trying again."] if trouble else []

    def announce(self, worker: WorkerInfo, seconds: float) -> None:
        self._run("announce", json.dumps(asdict(worker)), int(seconds * 1000))

    def workers(self) -> list[WorkerInfo]:
        found = map(json.loads, self._run("workers"))
        known = WorkerInfo.__dataclass_fields__  # A later version may say more.
        workers = (WorkerInfo(**{name: each[name] for name in known}) for each in found)
        return sorted(workers, key=lambda worker: worker.name)

    def running(self) -> list[Running]:
        rows = self._run("running")
        return [Running(chunk, queue, worker, age / 1000) for chunk, queue, worker, age in rows]

    def open_chunks(self) -> dict[str, int]:
        return {queue: self._command("SCARD", f"open:{queue}") for queue in QUEUES}

    def totals(self, name: str) -> dict[str, int]:
        """Of chunks, rows, retries or dead, by queue."""
        counted = _with_prefix(self._command("HGETALL", "counters"), f"{name}:")
        return {queue: int(counted.get(queue, 0)) for queue in QUEUES}
