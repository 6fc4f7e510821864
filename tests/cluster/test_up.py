"""`corpusmill up`, with its dashboard and metrics."""

import base64
import json
import os
import re
import signal
import urllib.error
import urllib.request
from contextlib import suppress

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpusmill
from corpusmill.machine.processes import free_port
from corpusmill.machine.scaling import assign
from corpusmill_workers.errors import UsageError
from support.cluster import ENVIRONMENT, wait_until
from support.delay import submit_delay

LINES = [f"private line {number}" for number in range(60)]


def get(url, password=None, method="GET"):
    request = urllib.request.Request(url, method=method)
    if password:
        login = base64.b64encode(f"corpusmill:{password}".encode()).decode()
        request.add_header("Authorization", f"Basic {login}")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return answer.read().decode()


def answers(url, password=None):
    with suppress(OSError):
        return get(url, password)
    return None


def test_workers_come_with_work_are_replaced_and_go_again(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("PYTHONPATH", ENVIRONMENT["PYTHONPATH"])
    before = set(psutil.Process().children(recursive=True))
    folder = tmp_path / "up"
    with corpusmill.LocalCluster(folder=folder, device="cpu", workers=1, idle_seconds=1) as up:

        def workers():
            status = corpusmill.cluster_status(broker=up.broker)
            return [each.name for each in status.workers if each.queues == ["translate"]]

        wait_until(lambda: answers(up.flower_url, up.flower_password))
        assert workers() == []
        with pytest.raises(UsageError, match="already up"), corpusmill.LocalCluster(folder=folder):
            pass
        job = submit_delay(LINES, up.store, up.broker, seconds=0.1)
        wait_until(lambda: job.status().chunks_done)
        assert f'corpusmill_job_pending_chunks{{job_id="{job.id}"}}' in get(up.metrics_url)
        assert job.id in cli("status", CORPUSMILL_BROKER=up.broker).stdout
        [first] = workers()
        os.kill(int(first.partition("@")[0].rpartition("-")[2]), signal.SIGTERM)
        job.wait()
        assert wait_until(lambda: not workers())
        # A sweep may close the job between the last result and its commit, which has one row.
        assert re.search(
            r'corpusmill_rows_total\{queue="translate"\} 6[01]\.0', get(up.metrics_url)
        )

        with pytest.raises(urllib.error.HTTPError, match="401"):
            get(up.flower_url)
        tasks = get(f"{up.flower_url}/api/tasks?taskname=corpusmill.translate", up.flower_password)
        shown = {task["args"]: task["result"] for task in json.loads(tasks).values()}
        assert "2 rows, " in shown[f"{job.id}/reverse.29"]
        pages = tasks + get(f"{up.flower_url}/api/workers?refresh=1", up.flower_password)
        assert "private" not in pages
        assert up.broker.split(":")[2].partition("@")[0] not in pages

        started = set(psutil.Process().children(recursive=True)) - before
        listening = [
            connection.laddr.ip
            for process in started
            for connection in process.net_connections()
            if connection.status == "LISTEN"
        ]
        assert listening == ["127.0.0.1"] * 3
        assert up.environment_file.stat().st_mode & 0o077 == 0
    assert wait_until(lambda: not any(map(is_alive, started)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_the_only_device_moves_to_the_queue_that_has_work(cluster, tmp_path):
    """Through the command, joining a cluster that is already running."""
    cluster.spawn("up", "--join", "--workers", 1, "--device", "cpu", "--folder", tmp_path / "up")
    for job, queue in (("a" * 12, "correct"), ("b" * 12, "train")):
        cluster.ledger.offer(job, "another store", queue, "stage", range(1))
        assert wait_until(lambda: [each.queues for each in cluster.ledger.workers()] == [[queue]])  # noqa: B023
        cluster.ledger.forget(job)


@pytest.mark.parametrize(
    ("current", "work", "expected"),
    [
        ([None, None, None], {"a": 0}, [None, None, None]),
        ([None, None, None], {"a": 2}, ["a", "a", None]),
        (["a", "a", "a", "a"], {"a": 99, "b": 99}, ["a", "a", "b", "b"]),
        (["a", "a"], {"a": 0, "b": 9}, ["b", "b"]),
        (["a", None], {"a": 0, "b": 1}, [None, "b"]),
        (["b"], {"a": 9, "b": 9}, ["b"]),
    ],
)
def test_devices_are_shared_among_busy_queues(current, work, expected):
    assert assign(current, work) == expected


@settings(derandomize=True)
@given(
    st.lists(st.sampled_from([None, "a", "b", "c"]), max_size=9),
    st.dictionaries(st.sampled_from("abc"), st.integers(0, 6)),
)
def test_an_assignment_wastes_no_device_and_is_stable(current, work):
    assigned = assign(current, work)
    assert sum(map(bool, assigned)) == min(len(current), sum(work.values()))
    assert assign(assigned, work) == assigned


def test_flower_only_shows_and_keeps_its_whole_password(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("CORPUSMILL_FLOWER_PASSWORD", "a,long password")
    with pytest.raises(UsageError, match="no comma"):
        corpusmill.run_flower(broker=cluster.broker)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "flowerconfig.py").write_text("basic_auth = []")
    url = f"http://127.0.0.1:{(port := free_port())}"
    cluster.spawn("flower", "--port", port, CORPUSMILL_FLOWER_PASSWORD="secret")
    wait_until(lambda: answers(url, "secret"))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        get(url)
    with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
        get(f"{url}/api/worker/pool/grow/any", "secret", method="POST")
    assert "Read only" in refusal.value.read().decode()
