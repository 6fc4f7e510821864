"""Whatever happens to the cluster, the output is that of an undisturbed run."""

import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import corpusmill
from corpusmill_workers.errors import IncompleteJobError
from corpusmill_workers.jobs.job import Chunk
from support import gate
from support.chaos import kill_at_random
from support.cluster import kill, signal_group, wait_until
from support.delay import outputs, submit_delay

LINES = [f"line {number} " + "x" * (number % 7) for number in range(40)]


@pytest.fixture
def undisturbed(tmp_path):
    def run(lines=LINES):
        job = submit_delay(lines, tmp_path / "undisturbed")
        job.wait()
        return outputs(job)

    return run


def submit(cluster, lines=LINES, seconds=0.1, **options):
    return submit_delay(lines, cluster.store, cluster.broker, seconds=seconds, **options)


def under_way(cluster, seconds=0.1):
    aggregator, worker = cluster.aggregator(), cluster.worker()
    job = submit(cluster, seconds=seconds)
    wait_until(lambda: job.status().chunks_done >= 2)
    return job, aggregator, worker


def finished(job):
    job.wait()
    return outputs(job)


def test_a_killed_workers_chunk_runs_elsewhere(cluster, undisturbed):
    cluster.aggregator()
    worker, job = cluster.worker(), submit(cluster, LINES[:4], seconds=1)
    cluster.chunk_of(worker)
    kill(worker)
    cluster.worker()
    assert finished(job) == undisturbed(LINES[:4])
    assert cluster.ledger.totals("retries")["translate"] == 1


def test_a_new_aggregator_takes_over(cluster, undisturbed):
    job, aggregator, _ = under_way(cluster)
    kill(aggregator)
    assert job.status().state == "submitted"
    cluster.aggregator()
    assert finished(job) == undisturbed()


def test_redis_is_killed_and_comes_back(cluster, undisturbed):
    job, *_ = under_way(cluster)
    kill(cluster.redis)
    assert job.status().state == "submitted"
    cluster.start_redis()
    assert finished(job) == undisturbed()


def test_redis_is_flushed(cluster, undisturbed):
    job, *_ = under_way(cluster)
    cluster.ledger.broker.client.flushall()
    assert finished(job) == undisturbed()


def test_workers_outlast_a_redis_that_refuses_writes(cluster, undisturbed):
    """As one does when it is full, or during a failover."""
    job, *processes = under_way(cluster)
    redis = cluster.ledger.broker.client
    redis.config_set("min-replicas-to-write", 1)
    for each in processes:
        wait_until(lambda log=each.log: "ResponseError" in log.read_text())
    redis.config_set("min-replicas-to-write", 0)
    assert "Unrecoverable" not in cluster.logs()
    assert finished(job) == undisturbed()


def test_a_producer_killed_in_mid_split_is_told_apart_and_resumed(cluster, undisturbed):
    cluster.aggregator(), cluster.worker()
    producer = f"""
import os, sys
from support.delay import submit_delay
def die(now):
    if now.activity == "split" and now.done == 10:
        os.kill(os.getpid(), 9)
submit_delay({LINES}, None, None, progress=die)
"""
    done = subprocess.run([sys.executable, "-c", producer], env=os.environ | cluster.environment)
    assert done.returncode == -9
    wait_until(lambda: corpusmill.jobs()[0].chunks_done == 5)
    assert corpusmill.jobs()[0].state == "splitting"
    assert finished(submit(cluster, seconds=0.0)) == undisturbed()
    assert len(corpusmill.jobs()) == 1


def test_a_worker_paused_past_its_lease_cannot_commit(cluster, undisturbed, tmp_path):
    cluster.aggregator()
    (tmp_path / "closed.0").touch()
    sleeper = cluster.worker(CORPUSMILL_KINDS=gate.KIND, GATE=str(tmp_path))
    job = submit(cluster, LINES[:4], seconds=0.0)
    # Paused between its claim and the handler, it would wake to find no job, and run nothing.
    wait_until((tmp_path / "begun.0").exists)
    signal_group(sleeper, signal.SIGSTOP)
    (tmp_path / "closed.0").unlink()
    cluster.worker()
    job.wait()
    # A sweep may close the job before its last chunk is counted.
    wait_until(lambda: cluster.ledger.totals("chunks")["translate"] == 3)
    stored = {path: path.read_bytes() for path in Path(cluster.store).rglob("result/*/*")}
    signal_group(sleeper, signal.SIGCONT)
    wait_until(lambda: f"Finished {job.id}/reverse.0" in sleeper.log.read_text())
    assert {path: path.read_bytes() for path in stored} == stored
    assert cluster.ledger.totals("chunks")["translate"] == 3
    assert outputs(job) == undisturbed(LINES[:4])


def test_messages_that_are_repeated_lost_or_forged_do_no_harm(cluster, undisturbed, tmp_path):
    cluster.aggregator()
    job, redis = submit(cluster, seconds=0.02), cluster.ledger.broker.client
    tickets = wait_until(lambda: redis.lrange("translate", 0, -1))
    redis.delete("translate")
    wait_until(lambda: redis.llen("translate"))
    redis.lpush("translate", *tickets, *tickets)
    app = cluster.ledger.broker.app
    for queue in ("aggregate", "translate"):
        for forged in ("../../outside", str(tmp_path / "outside"), {"job": 1}):
            app.send_task(f"corpusmill.{queue}", [forged], queue=queue)
    cluster.worker(), cluster.worker()
    assert finished(job) == undisturbed()
    assert not list(tmp_path.rglob("outside*"))
    assert cluster.ledger.totals("retries")["translate"] == 0


def test_the_same_job_submitted_twice_at_once_is_one_job(cluster, undisturbed):
    cluster.aggregator(), cluster.worker()
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: submit(cluster, seconds=0.0), range(2))
    assert first.id == second.id
    assert finished(first) == finished(second) == undisturbed()


def test_a_full_disk_fails_the_job_with_its_cause_and_resume_finishes(cluster, undisturbed):
    cluster.aggregator()
    worker = cluster.worker("--patience", 0)
    cluster.wait_for_workers(2)
    pool = psutil.Process(worker.pid).children()
    for process in pool:  # Writes now stop short, as on a full disk.
        process.rlimit(resource.RLIMIT_FSIZE, (50, resource.RLIM_INFINITY))
    job = submit(cluster, seconds=0.0)
    with pytest.raises(IncompleteJobError, match="Free some space"):
        job.wait()
    assert not list(Path(cluster.store).rglob("result/*/*"))
    for process in pool:
        process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    job.resume()
    assert outputs(job) == undisturbed()


def test_a_torn_input_fails_the_job_and_the_same_command_mends_it(cluster, undisturbed):
    job = submit(cluster, seconds=0.0)
    chunk = Path(cluster.store, "jobs", job.id, "input/corpus/3")
    chunk.write_bytes(chunk.read_bytes()[:-3])
    cluster.aggregator(), cluster.worker()
    with pytest.raises(IncompleteJobError, match=r"input/corpus/3 .* torn or altered"):
        job.wait()
    assert finished(submit(cluster, seconds=0.0)) == undisturbed()


def test_an_altered_result_is_made_again(cluster, undisturbed):
    job, *_ = under_way(cluster)
    results = Path(cluster.store, "jobs", job.id, "result/reverse")
    (results / "1").write_bytes((results / "0").read_bytes())
    assert job._stored.result(Chunk("reverse", 1)) is None
    assert finished(job) == undisturbed()


@pytest.mark.parametrize(
    ("bad", "error"),
    [
        ("raise my secret", "ValueError: cannot read raise my secret"),
        ("kill the worker", "the worker's process died or timed out on this line"),
    ],
)
def test_a_bad_line_is_singled_out_and_the_rest_is_done(cluster, undisturbed, bad, error):
    cluster.lease = 1
    cluster.aggregator(), cluster.worker()
    job = submit(cluster, [*LINES[:3], bad, *LINES[4:8]], seconds=0.0)
    expected = undisturbed([*LINES[:3], "", *LINES[4:8]])
    expected[1][1] = None
    assert finished(job) == expected
    assert job._stored.summary(Chunk("reverse", 1))["errors"] == [[1, error]]
    assert "secret" not in cluster.logs()


def test_a_chunk_that_hangs_is_killed_at_the_time_limit(cluster):
    cluster.aggregator(), cluster.worker("--time-limit", 1)
    submit(cluster, ["hang the worker"])
    assert wait_until(lambda: cluster.ledger.totals("retries")["translate"]) == 1


def test_one_broken_worker_cannot_fail_a_job(cluster, undisturbed):
    cluster.aggregator(), cluster.worker(), cluster.worker("--patience", 0, DELAY_BROKEN_WHILE="/")
    cluster.wait_for_workers(3)
    assert finished(submit(cluster)) == undisturbed()
    assert cluster.ledger.totals("retries")["translate"] >= 1


def test_a_short_outage_is_reported_and_ridden_out(cluster, undisturbed, tmp_path):
    (outage := tmp_path / "outage").touch()
    cluster.aggregator(), cluster.worker(DELAY_BROKEN_WHILE=str(outage))
    job = submit(cluster, seconds=0.0)
    wait_until(lambda: cluster.ledger.totals("retries")["translate"] > 3)
    assert "The disk is gone." in job.problems()[0]
    outage.unlink()
    assert finished(job) == undisturbed()


def test_a_job_deleted_and_submitted_again_starts_afresh(cluster, undisturbed):
    job, aggregator, worker = under_way(cluster)
    wait_until(lambda: job.status().chunks_done >= 8)
    kill(aggregator), kill(worker)
    with pytest.raises(IncompleteJobError, match="was deleted"):
        job.wait(lambda _: job.delete())
    job = submit(cluster)
    cluster.worker()
    wait_until(lambda: not cluster.ledger.open_chunks()["translate"])
    cluster.aggregator()
    assert finished(job) == undisturbed()


def test_sigterm_lets_a_worker_finish_its_chunk_and_leave(cluster):
    cluster.aggregator()
    worker, job = cluster.worker(), submit(cluster, seconds=3)
    cluster.chunk_of(worker)
    worker.terminate()
    assert worker.wait(60) == 0
    wait_until(lambda: job.status().chunks_done == 1)
    assert cluster.ledger.totals("retries")["translate"] == 0
    assert [each.queues for each in cluster.ledger.workers()] == [["aggregate"]]


def test_a_small_job_is_not_starved_and_cancel_stops_a_huge_one(cluster):
    cluster.aggregator(), cluster.worker()
    huge = submit(cluster, LINES * 50, steered=False)
    wait_until(lambda: huge.status().chunks_done)
    submit(cluster, LINES[:6]).wait()
    assert huge.status().chunks_done < 100
    huge.cancel()
    wait_until(lambda: not any(cluster.ledger.open_chunks().values()))
    assert huge.status().state == "cancelled"
    huge.resume(detach=True)
    wait_until(lambda: cluster.ledger.open_chunks()["translate"] > 500)
    huge.delete()
    wait_until(lambda: not cluster.ledger.jobs())
    assert not cluster.ledger.broker.client.keys(f"*{huge.id}/*")


def test_a_short_soak(cluster, undisturbed):
    job = submit(cluster, LINES * 12, seconds=0.1)
    assert kill_at_random(cluster, job, kills=6, seed=5, workers=2).total() == 6
    assert finished(job) == undisturbed(LINES * 12)
