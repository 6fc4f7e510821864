"""What a user is told when the cluster is not as it should be."""

import json
import shutil
import subprocess

import psutil
import pytest

from corpusmill.drivers import on_cluster
from corpusmill.machine.processes import free_port, spawn
from corpusmill.machine.redis_server import find_redis
from corpusmill_workers.cluster.ledger import WorkerInfo
from corpusmill_workers.cluster.worker import device_problem
from corpusmill_workers.errors import IncompleteJobError, StoreError
from corpusmill_workers.jobs.store import Store
from support.cluster import wait_until
from support.delay import outputs, submit_delay


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(on_cluster, "PATIENCE_SECONDS", 0)


def test_an_unreachable_broker_is_named_without_its_password(cli):
    port = free_port()
    done = cli("status", "--broker", f"redis://:hunter2@127.0.0.1:{port}")
    assert done.returncode == 1
    assert f"redis://127.0.0.1:{port}" in done.stderr
    assert "corpusmill up" in done.stderr
    assert "hunter2" not in done.stderr


def test_a_wrong_password_is_named(cluster, cli):
    done = cli("status", CORPUSMILL_BROKER=cluster.broker.replace(cluster.password, "wrong"))
    assert "refused our password" in done.stderr


def test_a_queue_with_no_worker_is_named(cluster, impatient, caplog):
    job = submit_delay(["line"], cluster.store, cluster.broker)
    with pytest.raises(IncompleteJobError, match="cancelled"):
        job.wait(lambda _: caplog.text and job.cancel())
    assert "`corpusmill worker --queue translate`" in caplog.text
    assert "`corpusmill worker --queue aggregate`" in caplog.text


def test_a_store_that_is_not_shared_is_named(cluster, impatient, cli, tmp_path):
    cluster.worker(CORPUSMILL_STORE=str(tmp_path / "elsewhere"))
    cluster.wait_for_workers(1)
    with pytest.raises(StoreError, match=r"cannot see the store .*elsewhere.* same --store"):
        submit_delay(["line"], cluster.store, cluster.broker).wait()
    cluster.aggregator()
    cluster.wait_for_workers(2)
    late = cli("worker", "--queue", "translate", "--store", "other", "--broker", cluster.broker)
    assert (late.returncode, "a different store" in late.stderr) == (1, True)


def test_a_missing_gpu_or_queue_is_refused_at_once(cluster, cli):
    done = cli("worker", "--queue", "translate", "--gpu", 99, **cluster.environment)
    assert (done.returncode, "There is no GPU 99" in done.stderr) == (2, True)
    done = cli("worker", "--queue", "translating", **cluster.environment)
    assert (done.returncode, "translate, generate" in done.stderr) == (2, True)


def test_a_script_in_the_working_folder_is_not_taken_for_a_library(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise ImportError('a script of the user')")
    monkeypatch.chdir(tmp_path)
    assert device_problem("cpu") is None


def test_doctor_finds_version_skew_and_a_bad_model(cluster, cli):
    store = Store(cluster.store)
    cluster.ledger.announce(WorkerInfo("old", ["aggregate"], "cpu", store.id, "", "0.0.1"), 60)
    done = cli("doctor", "--json", "--model", "./missing", **cluster.environment)
    checks = {check["name"]: check for check in json.loads(done.stdout)}
    assert [name for name in checks if not checks[name]["ok"]] == ["workers", "model ./missing"]
    assert "runs corpusmill 0.0.1" in checks["workers"]["detail"]
    assert done.returncode == 1


def test_a_password_given_as_an_argument_leaves_the_process_list_and_logs(cluster):
    worker = cluster.worker("--broker", cluster.broker)
    cluster.wait_for_workers(1)
    parent = psutil.Process(worker.pid)
    for process in (parent, *parent.children(), psutil.Process(cluster.redis.pid)):
        assert cluster.password not in " ".join(process.cmdline())
    assert cluster.password not in cluster.logs()


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_verifies_the_certificate_and_a_socket_works_too(cluster, cli, tmp_path):
    key, certificate, socket = (tmp_path / name for name in ("key", "cert", "s"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True)
    port = free_port()
    settings = f"--port 0 --bind 127.0.0.1 --tls-port {port} --tls-auth-clients no".split()
    files = ["--tls-key-file", key, "--tls-cert-file", certificate, "--unixsocket", socket]
    server = spawn([find_redis(), *settings, *files, "--dir", tmp_path], tmp_path / "tls.log")
    cluster.processes.append(server)
    wait_until(lambda: socket.exists() or server.poll() is not None)
    if server.poll() is not None:
        pytest.skip("this Redis is built without TLS")
    untrusted = f"rediss://127.0.0.1:{port}/0"
    assert "CERTIFICATE_VERIFY_FAILED" in cli("status", "--broker", untrusted).stderr
    trusted = f"{untrusted}?ssl_ca_certs={certificate}"
    cluster.aggregator("--broker", f"unix://{socket}"), cluster.worker("--broker", trusted)
    job = submit_delay(["one"], cluster.store, trusted)
    job.wait()
    assert outputs(job) == [["eno 0"], [1]]
