"""What the deployment files depend on: KEDA's key, and a store on S3."""

import json
import re
import secrets
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from corpusmill import diagnose
from corpusmill.corpus import Corpus
from corpusmill.machine.processes import free_port, spawn, stop
from corpusmill.machine.redis_server import find_program
from corpusmill_workers.jobs.models import fetch, put_files
from corpusmill_workers.jobs.spec import QUEUES
from corpusmill_workers.jobs.store import Store
from support.cluster import Cluster, wait_until
from support.delay import outputs, submit_delay

ROOT = Path(__file__).parents[2]
QUEUE_FOLDERS = ROOT / "ops/kubernetes/queues"


def test_the_key_that_keda_reads_counts_ready_and_running_chunks(cluster):
    ledger, redis = cluster.ledger, cluster.ledger.broker.client
    for queue in QUEUES:
        manifest = (QUEUE_FOLDERS / queue / "kustomization.yaml").read_text()
        key = re.search(r'listName, value: "(.*)"', manifest)[1]
        assert not redis.exists(key)
        ledger.offer("a" * 12, "store", queue, queue, range(3))
        leases = [ledger.claim(queue, "store", "worker", 60) for _ in range(2)]
        assert (redis.type(key), redis.scard(key)) == ("set", 3)
        ledger.commit(leases[0], 1)
        assert redis.scard(key) == 2


def deployments():
    files = (ROOT / "ops/kubernetes").rglob("*.yaml")
    objects = [each for file in files for each in yaml.safe_load_all(file.read_text())]
    return {
        each["metadata"]["name"]: each["spec"] for each in objects if each["kind"] == "Deployment"
    }


def container(name):
    specs = (each["template"]["spec"] for each in deployments().values())
    return next(each for spec in specs for each in spec["containers"] if each["name"] == name)


@pytest.mark.parametrize("name", ["aggregator", "worker"])
def test_a_pod_cannot_start_without_a_shared_store(name):
    source = {"secretKeyRef": {"name": "corpusmill", "key": "CORPUSMILL_STORE"}}
    assert {"name": "CORPUSMILL_STORE", "valueFrom": source} in container(name)["env"]


def test_flower_is_not_given_the_stores_keys():
    assert "envFrom" not in container("flower")


def test_a_worker_keeps_to_its_cores_and_is_replaced_without_a_spare_gpu():
    arguments, requests = container("worker")["args"], container("worker")["resources"]["requests"]
    assert arguments[arguments.index("--threads") + 1] == requests["cpu"]
    assert deployments()["worker"]["strategy"]["rollingUpdate"]["maxSurge"] == 0
    assert "replicas" not in deployments()["worker"]  # Each apply would undo KEDA's count.


@pytest.mark.parametrize("name", ["aggregator", "flower", "redis", "worker"])
def test_a_container_has_no_privileges(name):
    none = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    assert container(name)["securityContext"] == none


@pytest.fixture
def s3(tmp_path, monkeypatch):
    s3fs = pytest.importorskip("s3fs")
    if not (weed := find_program("weed")):
        pytest.skip("needs SeaweedFS")
    login = {"accessKey": "tests", "secretKey": secrets.token_hex(8)}
    identity = {"name": "tests", "credentials": [login], "actions": ["Admin"]}
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.{kind}": free_port() for part in parts for kind in ("port", "port.grpc")}
    options = ports | {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "dir": tmp_path}
    options |= {"s3.config": tmp_path / "s3.json", "master.volumeSizeLimitMB": 16}
    options |= {"master.telemetry": "false", "s3.port.iceberg": 0, "volume.preStopSeconds": 0}
    command = [weed, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    server = spawn(command, tmp_path / "weed.out")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{ports['s3.port']}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", login["accessKey"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", login["secretKey"])
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def make_bucket():
        with suppress(Exception):
            return s3fs.S3FileSystem(skip_instance_cache=True).mkdir("bucket") is None

    try:
        wait_until(make_bucket)
        yield "s3://bucket/store"
    finally:
        stop([server], 0)
        s3fs.S3FileSystem.clear_instance_cache()  # They remember this server's port.


def test_a_cluster_runs_on_s3(s3, tmp_path):
    lines = [f"line {number}" for number in range(20)]
    assert [check.detail for check in diagnose(store=s3) if not check.ok] == []
    expected = submit_delay(lines, tmp_path / "local")
    expected.wait()
    with Cluster(tmp_path, store=s3) as cluster:
        cluster.aggregator(), cluster.worker(), cluster.worker()
        job = submit_delay(lines, s3, cluster.broker)
        job.wait()
        assert outputs(job) == outputs(expected)
    bucket = Store(s3).fs

    def stored_bytes():  # SeaweedFS lists emptied folders for a while.
        return sum(each["size"] for each in bucket.find("bucket/store/jobs", detail=True).values())

    assert stored_bytes() > 0
    job.delete()
    assert stored_bytes() == 0

    (tmp_path / "config.json").write_text("{}")
    model = put_files(Store(s3), tmp_path, [tmp_path / "config.json"])
    assert (fetch(model, Store(s3)) / "config.json").read_text() == "{}"


def test_a_file_that_reaches_a_bucket_between_two_calls_is_found(s3):
    def read(name):
        with Corpus([f"s3://bucket/text/{name}"]) as corpus:
            return list(corpus.texts())

    elsewhere = Store(s3).fs
    elsewhere.pipe_file("bucket/text/a.txt", b"one")
    assert read("*") == ["one"]
    elsewhere.pipe_file("bucket/text/b.txt", b"two")
    assert read("b.txt") == ["two"]


def test_the_image_has_every_extra_that_a_job_needs():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    installed = re.search(r"/source\[(.*)\]", (ROOT / "ops/Dockerfile").read_text())[1]
    assert set(installed.split(",")) == extras.keys() - {"bench", "dev"}
