"""A worker, or Flower, in the calling process."""

import os
import secrets
import sys
from collections.abc import Sequence
from typing import Any

from corpusmill.job import Location
from corpusmill_workers.cluster import worker
from corpusmill_workers.cluster.broker import Broker
from corpusmill_workers.errors import UsageError
from corpusmill_workers.jobs.store import Store

FLOWER_USER = "corpusmill"


def run_worker(
    queues: Sequence[str],
    *,
    broker: str | None = None,
    store: Location | None = None,
    **settings: Any,
) -> None:
    """Serve `queues` until stopped. `settings` are the options of `corpusmill worker`."""
    checked = worker.WorkerSettings.checked(queues=list(queues), **settings)
    worker.run_worker(checked, Broker(broker), Store(store))


def run_flower(*, broker: str | None = None, address: str = "127.0.0.1", port: int = 5555) -> None:
    """Behind the password in CORPUSMILL_FLOWER_PASSWORD, or a new one that is printed."""
    if not (password := os.environ.get("CORPUSMILL_FLOWER_PASSWORD")):
        password = secrets.token_hex(16)
        print(f"Log in to Flower as {FLOWER_USER} with the password {password}", file=sys.stderr)
    if "," in password or not password.isascii():  # Flower would cut it short, or never accept it.
        raise UsageError("CORPUSMILL_FLOWER_PASSWORD must be ASCII, with no comma.")
    os.environ["FLOWER_BASIC_AUTH"] = f"{FLOWER_USER}:{password}"
    app = Broker(broker).app
    app.set_default()
    app.set_current()
    columns = "name,state,args,result,started,runtime,worker"
    options = {"address": address, "port": port, "tasks_columns": columns, "logging": "warning"}
    options["purge_offline_workers"] = 300
    options["read_only"] = True  # Its controls would put two processes on one device.
    # Otherwise it runs any flowerconfig.py here, which can undo the password.
    options["conf"] = os.devnull
    app.start(["flower", *(f"--{name}={value}" for name, value in options.items())])
