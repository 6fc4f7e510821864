import pytest

from corpusmill_workers.cluster.ledger import WorkerInfo
from corpusmill_workers.jobs.job import Chunk
from support.cluster import wait_until

JOB = "a" * 12


@pytest.fixture
def ledger(cluster):
    cluster.ledger.offer(JOB, "store", "translate", "stage", range(3))
    return cluster.ledger


def claim(ledger, seconds=60, store="store"):
    return ledger.claim("translate", store, "worker", seconds)


def test_each_chunk_is_claimed_once_however_often_it_is_offered(ledger):
    first = claim(ledger)
    assert ledger.commit(first, rows=5)
    ledger.offer(JOB, "store", "translate", "stage", range(3))
    assert [claim(ledger).chunk, claim(ledger).chunk] == [f"{JOB}/stage.1", f"{JOB}/stage.2"]
    assert claim(ledger) is None
    assert not ledger.commit(first, rows=None)
    assert ledger.totals("rows")["translate"] == 5


def test_an_expired_lease_goes_first_and_its_token_is_fenced(ledger):
    ledger.offer("b" * 12, "store", "translate", "stage", range(3))
    stale = claim(ledger, seconds=0.001)
    wait_until(lambda: ledger.reap() or not ledger.running())
    fresh = claim(ledger)
    assert (fresh.chunk, fresh.past["crashes"]) == (stale.chunk, "1")
    assert not ledger.renew(stale, 60)
    assert not ledger.commit(stale, 1)
    assert ledger.commit(fresh, 1)


def test_the_last_chunk_is_counted_though_its_job_is_forgotten_first(ledger):
    last = claim(ledger)
    ledger.forget(JOB)
    ledger.commit(last, rows=7)
    assert [ledger.totals(name)["translate"] for name in ("chunks", "rows")] == [1, 7]


def test_a_second_chunk_is_spare_was_never_tried_and_is_known_to_overlap(ledger):
    def second(stages=(f"{JOB}/stage",)):
        return ledger.claim("translate", "store", "worker", 60, second_of=stages)

    ledger.fail(claim(ledger), "worker", "why", final=False)
    assert second() is None
    assert not claim(ledger).is_first_try
    for name in "abc":
        ledger.announce(WorkerInfo(name, ["translate"], "cpu", "store", "", ""), 60)
    assert second([]) is second([f"{JOB}/stage2", f"{'b' * 12}/stage"]) is None
    assert second().chunk == f"{JOB}/stage.1"
    assert second() is None


def test_jobs_take_turns(ledger):
    ledger.offer("b" * 12, "store", "translate", "stage", range(2))
    assert "".join(claim(ledger).chunk[0] for _ in range(5)) == "ababa"


def test_a_worker_on_another_store_gets_nothing(ledger):
    assert claim(ledger, store="another") is None


def test_a_dead_chunk_is_not_opened_again(ledger):
    ledger.fail(claim(ledger), "worker", "why", final=True)
    ledger.insist(JOB, "store", "translate", Chunk("stage", 0))
    assert ledger.dead(JOB) == {Chunk("stage", 0): "why"}
    assert ledger.open_chunks()["translate"] == 2
