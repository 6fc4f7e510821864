"""`up` with fewer devices than busy queues, on a clock that the test moves."""

from collections import Counter
from types import SimpleNamespace

import pytest

from corpusmill.machine import supervisor
from corpusmill.machine.supervisor import TURN_SECONDS, Slot, WorkerPool
from corpusmill_workers.cluster.health import worker_problems
from corpusmill_workers.cluster.ledger import Running
from corpusmill_workers.cluster.worker import WorkerSettings, name_ending
from corpusmill_workers.jobs.store import Store

START_SECONDS, CHUNK_SECONDS, HOUR = 10, 5, 3600


def serve_for_an_hour(monkeypatch, folder, devices, open_chunks, running=()):
    """The seconds of work on each queue, and the workers started. A fit outlasts the hour."""
    clock, workers, worked, running = SimpleNamespace(now=0), [], Counter(), list(running)

    class Worker:
        def __init__(self, command, *_):
            self.queue = command[command.index("--queue") + 1]
            self.ready, self.ends = clock.now + START_SECONDS, float("inf")
            self.pid, self.has_the_fit = len(workers), self.queue == "train" and not running
            if self.has_the_fit:
                running.append(Running("job/fit.0", "train", f"train{name_ending(self.pid)}", 0))
            workers.append(self)

        def terminate(self):
            if not self.has_the_fit:
                self.ends = clock.now + CHUNK_SECONDS

        def poll(self):
            return 0 if clock.now >= self.ends else None

    monkeypatch.setattr(supervisor, "spawn", Worker)
    monkeypatch.setattr(supervisor, "time", SimpleNamespace(monotonic=lambda: clock.now))
    pool = WorkerPool([Slot(f"gpu{n}", []) for n in range(devices)], folder, {}, 60)
    for second in range(HOUR):
        clock.now = second
        pool.scale(running, open_chunks)
        worked.update({each.queue for each in workers if each.ready <= second < each.ends})
    return worked, len(workers)


@pytest.mark.parametrize(
    ("devices", "queues"),
    [
        (1, "translate generate correct"),
        (2, "translate generate correct"),
        (2, "train translate correct"),
        (2, "translate generate correct train"),
        (3, "train translate generate correct"),
    ],
)
def test_busy_queues_take_fair_turns_even_beside_a_long_fit(monkeypatch, tmp_path, devices, queues):
    open_chunks = {queue: 1 if queue == "train" else 99 for queue in queues.split()}
    worked, started = serve_for_an_hour(monkeypatch, tmp_path, devices, open_chunks)
    others = open_chunks.keys() - {"train"}
    fair = HOUR * (devices - ("train" in open_chunks)) / len(others)
    assert min(worked[queue] for queue in others) > 0.75 * fair
    assert worked.keys() == open_chunks.keys()
    assert started <= devices * HOUR / TURN_SECONDS


def test_no_worker_is_moved_while_every_queue_has_one(monkeypatch, tmp_path):
    open_chunks = {"translate": 99, "correct": 99, "train": 1, "generate": 0}
    assert serve_for_an_hour(monkeypatch, tmp_path, 4, open_chunks)[1] == 4


def test_a_fit_on_another_machine_takes_no_device_here(monkeypatch, tmp_path):
    fit = [Running("job/fit.0", "train", "train-gpu0-0@another", 0)]
    worked, started = serve_for_an_hour(monkeypatch, tmp_path, 2, {"train": 1, "correct": 99}, fit)
    assert (list(worked), started) == (["correct"], 2)


@pytest.mark.parametrize(
    ("serving", "advice"),
    [([], "or run `corpusmill up`"), (["aggregate"], "when a device is free")],
)
def test_a_queue_that_may_be_waiting_its_turn_is_told_so(serving, advice):
    workers = [WorkerSettings(queues=[queue]).info(Store()) for queue in serving]
    *_, problem = worker_problems(workers, Store(), ["correct"])
    assert "No worker serves the correct queue" in problem
    assert advice in problem
