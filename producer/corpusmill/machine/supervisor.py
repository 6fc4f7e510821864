"""Keeps a machine's services alive, and its devices on the queues that have work."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpusmill.machine.processes import CORPUSMILL, Process, spawn
from corpusmill.machine.scaling import assign
from corpusmill_workers.cluster.ledger import Running
from corpusmill_workers.cluster.worker import name_ending
from corpusmill_workers.errors import BrokerError
from corpusmill_workers.hardware import usable_cores, visible_gpus

logger = logging.getLogger("corpusmill")

RESTART_SECONDS = 3  # Between starts of one process, so that a broken one does not spin.
TURN_SECONDS = 300  # How long a queue keeps a device while another has work and none.
HANDOVER_SECONDS = 30  # A worker that is slower to leave may be in a fit that lasts hours.


class Service:
    """A process that is started again whenever it ends."""

    def __init__(self, name: str, start: Callable[[], Process], log: Path) -> None:
        self.name, self._start, self.log = name, start, log
        self.process, self.started = start(), time.monotonic()

    def keep_alive(self) -> None:
        if self.process.poll() is not None and time.monotonic() - self.started > RESTART_SECONDS:
            logger.warning("%s stopped, and is starting again. Its log is %s.", self.name, self.log)
            self.started = time.monotonic()
            try:
                self.process = self._start()
            except BrokerError as error:
                logger.warning("%s", error)


@dataclass
class Slot:
    """A GPU, or a share of the cores, and the worker on it."""

    name: str
    options: list[str]
    queue: str | None = None
    service: Service | None = None
    needed: float = 0.0
    leaving: bool = False
    since: float = 0.0  # When the worker was started or, if it is leaving, told to.


def find_slots(device: str, workers: int | None) -> list[Slot]:
    if device != "cpu" and (gpus := len(visible_gpus())):
        places = range(gpus if workers is None else workers)
        return [Slot(f"gpu{n % gpus}-{n // gpus}", ["--gpu", str(n % gpus)]) for n in places]
    cores = usable_cores()
    # Past eight threads, one process's lanes begin to wait for the GIL.
    count = min(cores, max(2, cores // 8)) if workers is None else workers
    options = ["--device", "cpu", "--threads", str(max(1, cores // max(1, count)))]
    return [Slot(f"cpu{number}", options) for number in range(count)]


class WorkerPool:
    def __init__(
        self, slots: list[Slot], folder: Path, environment: Mapping[str, str], idle_seconds: float
    ) -> None:
        self.slots, self.folder = slots, folder
        self.environment, self.idle_seconds = environment, idle_seconds
        self._served: dict[str, float] = {}

    @property
    def processes(self) -> list[Process]:
        return [slot.service.process for slot in self.slots if slot.service]

    def scale(self, running: Sequence[Running], open_chunks: Mapping[str, int]) -> None:
        """A chunk that runs elsewhere needs none of these devices."""
        now = time.monotonic()
        for slot in self.slots:
            if slot.service and slot.leaving and slot.service.process.poll() is not None:
                slot.service, slot.queue, slot.leaving = None, None, False
        # No queue is promised a device that may be hours in coming.
        slots = [s for s in self.slots if not (s.leaving and now - s.since > HANDOVER_SECONDS)]
        ours = tuple(name_ending(slot.service.process.pid) for slot in slots if slot.service)
        work = Counter(open_chunks)
        work.subtract(each.queue for each in running if not each.worker.endswith(ours))
        current = [None if slot.leaving else slot.queue for slot in slots]
        for queue, count in work.items():
            if count <= 0 or queue in current:
                self._served[queue] = now
        # With fewer devices than busy queues, those that have waited longest go first.
        waiting = sorted(work, key=lambda queue: self._served.setdefault(queue, now))
        ordered = {queue: work[queue] for queue in waiting if work[queue] > 0}
        wanted = assign(current, ordered)
        if slots and wanted == current and not ordered.keys() <= {*current}:
            longest = min(slots, key=lambda slot: slot.since)
            if now - longest.since > TURN_SECONDS:
                current[slots.index(longest)] = None
                wanted = assign(current, ordered)
        for slot, assigned in zip(slots, wanted, strict=True):
            self._steer(slot, assigned, now)

    def _steer(self, slot: Slot, queue: str | None, now: float) -> None:
        if queue:
            slot.needed = now
        if slot.service is None:
            if queue:
                logger.info("Starting a %s worker on %s.", queue, slot.name)
                log = self.folder / f"worker-{slot.name}.log"
                command = [*CORPUSMILL, "worker", "--queue", queue, *slot.options]
                name = f"The worker on {slot.name}"
                slot.queue, slot.since = queue, now
                slot.service = Service(name, lambda: spawn(command, log, self.environment), log)
        elif slot.leaving:
            pass
        elif queue not in (None, slot.queue) or now - slot.needed > self.idle_seconds:
            logger.info("Stopping the %s worker on %s.", slot.queue, slot.name)
            slot.service.process.terminate()  # Celery's warm shutdown: it finishes its chunk.
            slot.leaving, slot.since = True, now
        elif queue:
            slot.service.keep_alive()
