"""One chunk's host work runs while another has the device, and nothing else changes."""

import pytest

from corpusmill_workers.jobs.job import Chunk
from support import gate
from support.cluster import wait_until
from support.delay import outputs, submit_delay
from support.turns import KIND

LINES = [f"line {number}" for number in range(24)]


@pytest.fixture
def alone(tmp_path):
    job = submit_delay(LINES, tmp_path / "alone")
    job.wait()
    return outputs(job)


def most_at_once(job):
    summaries = [job._stored.summary(Chunk("reverse", number)) for number in range(12)]
    return [max(each[name] for each in summaries) for name in ("in_flight", "on_device")]


def test_the_calling_process_has_two_chunks_in_flight(alone, tmp_path, monkeypatch):
    monkeypatch.setenv("CORPUSMILL_KINDS", KIND)
    job = submit_delay(LINES, tmp_path / "store", seconds=0.04)
    job.wait()
    assert (outputs(job), most_at_once(job)) == (alone, [2, 1])


def test_ctrl_c_does_not_wait_for_the_chunks_in_flight(alone, tmp_path, monkeypatch):
    monkeypatch.setenv("CORPUSMILL_KINDS", gate.KIND)
    monkeypatch.setenv("GATE", str(tmp_path))
    (tmp_path / "closed.2").touch()
    job = submit_delay(LINES, tmp_path / "store")

    def interrupt(now):
        if now.done == 4:
            wait_until((tmp_path / "begun.2").exists)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        job.wait(interrupt)
    assert job._stored.summary(Chunk("reverse", 2)) is None
    (tmp_path / "closed.2").unlink()
    job.wait()
    assert outputs(job) == alone


def test_a_worker_has_two_chunks_in_flight_and_finishes_both_on_sigterm(alone, cluster):
    cluster.lease = 15
    cluster.aggregator()
    worker = cluster.worker(CORPUSMILL_KINDS=KIND)
    job = submit_delay(LINES, cluster.store, cluster.broker, seconds=0.2)
    wait_until(lambda: len(cluster.ledger.running()) == 2)
    worker.terminate()
    assert (worker.wait(60), cluster.ledger.running()) == (0, [])
    cluster.worker(CORPUSMILL_KINDS=KIND)
    job.wait()
    assert (outputs(job), most_at_once(job)) == (alone, [2, 1])
    assert wait_until(lambda: cluster.ledger.totals("chunks")["translate"] == 13)
    assert cluster.ledger.totals("rows")["translate"] == len(LINES) + 1
