"""Celery's tasks, and the state of the pool process that runs them."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from celery import Task, shared_task, signals

from corpusmill_workers.cluster.broker import Broker
from corpusmill_workers.cluster.chunk_worker import ChunkWorker, WorkerRuntime
from corpusmill_workers.cluster.dispatcher import Dispatcher
from corpusmill_workers.cluster.ledger import Ledger
from corpusmill_workers.cluster.messages import task_name
from corpusmill_workers.cluster.worker import SETTINGS_VARIABLE, WorkerSettings
from corpusmill_workers.errors import CorpusmillError
from corpusmill_workers.jobs.job import JOB_ID
from corpusmill_workers.jobs.spec import AGGREGATE, QUEUES
from corpusmill_workers.jobs.store import Store

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0


class Process:
    def __init__(self) -> None:
        self.settings = settings = WorkerSettings.model_validate_json(os.environ[SETTINGS_VARIABLE])
        self.ledger, self.store = Ledger(Broker(None)), Store()
        runtime = WorkerRuntime(
            settings.name, settings.device, settings.threads, settings.max_models
        )
        self.worker = ChunkWorker(self.ledger, self.store, runtime, settings)
        self.dispatcher = Dispatcher(self.ledger, self.store)

    def beat(self) -> None:
        """Unlike Celery's heartbeat, this goes on while a stopping worker finishes its chunk."""
        self.worker.renew()
        self.ledger.announce(self.settings.info(self.store), self.settings.lease)


this_process = cache(Process)


@signals.worker_process_init.connect
def start_timers(**_: Any) -> None:
    process = this_process()
    _repeat(process.beat, process.settings.lease / 5)
    if AGGREGATE in process.settings.queues:
        _repeat(process.dispatcher.sweep, SWEEP_SECONDS)
        if port := process.settings.metrics_port:
            from corpusmill_workers.cluster.metrics import serve_metrics

            serve_metrics(process.ledger, process.store, process.settings.metrics_address, port)


@signals.worker_process_shutdown.connect
def finish_chunks(**_: Any) -> None:
    this_process().worker.finish()


def _repeat(action: Callable[[], None], seconds: float) -> None:
    def loop() -> None:
        while True:
            try:
                action()
            except CorpusmillError as error:
                logger.warning("%s", error)
            except Exception:
                logger.exception("Unexpected failure in %s; trying again.", action.__name__)
            time.sleep(seconds)

    threading.Thread(target=loop, name=action.__name__, daemon=True).start()


@shared_task(name=task_name(AGGREGATE), throws=(CorpusmillError,))
def aggregate(job: object) -> str:
    if not (isinstance(job, str) and JOB_ID.fullmatch(job)):
        return "not a job id"
    return this_process().dispatcher.advance(job)


def _define_ticket(queue: str) -> None:
    @shared_task(name=task_name(queue), bind=True, throws=(CorpusmillError,))
    def ticket(task: Task) -> str:
        def show_in_flower(chunk: str) -> None:
            with suppress(Exception):  # A label is never worth failing a chunk for.
                task.send_event("task-started", retry=False, args=chunk)

        return this_process().worker.work(queue, show_in_flower)


for each in QUEUES:
    _define_ticket(each)
