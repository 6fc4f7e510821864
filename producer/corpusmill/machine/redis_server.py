"""A Redis of our own, behind a password."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

from corpusmill.machine.processes import Process, spawn, write_private
from corpusmill_workers.cluster.broker import Broker
from corpusmill_workers.errors import BrokerError

START_SECONDS = 20


def find_program(name: str) -> str | None:
    """On PATH, or in our virtual environment even if that is not activated."""
    folders = [os.environ.get("PATH", ""), str(Path(sys.executable).parent)]
    return shutil.which(name, path=os.pathsep.join(folders))


def find_redis() -> str:
    if found := find_program("redis-server") or find_program("valkey-server"):
        return found
    raise BrokerError(
        "redis-server is not on PATH. Install it (apt install redis-server, brew install redis, "
        "or redis-server from conda-forge), or give --broker to use a Redis elsewhere."
    )


class RedisServer:
    def __init__(self, folder: Path, port: int, password: str, address: str = "127.0.0.1") -> None:
        self.folder, self.url = folder, f"redis://:{password}@127.0.0.1:{port}/0"
        self._settings = {
            "bind": address if address in ("127.0.0.1", "0.0.0.0") else f"127.0.0.1 {address}",
            "port": port,
            "requirepass": password,
            "dir": json.dumps(str(folder), ensure_ascii=False),
            "appendonly": "yes",
            "save": '""',
            "maxmemory-policy": "noeviction",
        }

    def start(self) -> Process:
        # In a file, because arguments show in `ps`.
        settings, log = self.folder / "redis.conf", self.folder / "redis.log"
        write_private(settings, "".join(f"{k} {v}\n" for k, v in self._settings.items()))
        process, broker = spawn([find_redis(), str(settings)], log), Broker(self.url)
        deadline = time.monotonic() + START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            try:
                with broker.explained():
                    broker.client.ping()
                return process
            except BrokerError:
                time.sleep(0.05)
        process.kill()
        raise BrokerError(f"Redis did not start. {log} says why.")
