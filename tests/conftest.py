import os
import subprocess

import pytest

from corpusmill.machine.processes import CORPUSMILL
from support.cluster import ENVIRONMENT, Cluster


@pytest.fixture(autouse=True)
def own_store_and_no_broker(monkeypatch, tmp_path):
    """Keeps the tests out of the developer's own store and cluster."""
    monkeypatch.delenv("CORPUSMILL_BROKER", raising=False)
    monkeypatch.setenv("CORPUSMILL_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("CORPUSMILL_KINDS", ENVIRONMENT["CORPUSMILL_KINDS"])


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as running:
        yield running
        print(running.logs())


@pytest.fixture
def cli(tmp_path):
    def run(*arguments, text=None, **environment):
        return subprocess.run(
            [*CORPUSMILL, *map(str, arguments)],
            input=text,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env=os.environ | ENVIRONMENT | environment,
        )

    return run
