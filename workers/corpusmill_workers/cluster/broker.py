"""One broker URL, in the forms that redis-py and Celery each want."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from corpusmill_workers.cluster.choice import broker_url
from corpusmill_workers.errors import BrokerError, UsageError
from corpusmill_workers.jobs.store import without_credentials

if TYPE_CHECKING:
    from celery import Celery

TIMEOUT = 5
TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


class Broker:
    def __init__(self, url: str | None) -> None:
        if not (url := broker_url(url)):
            raise UsageError(
                "This needs a broker. Set CORPUSMILL_BROKER or give --broker redis://HOST:PORT; "
                "`corpusmill up` starts one."
            )
        self.url = url.replace("redis+socket://", "unix://", 1)
        self.location = without_credentials(self.url)
        try:
            self._settings: dict[str, Any] = redis.connection.parse_url(self.url)
        except ValueError:
            raise UsageError(
                "The broker must be redis://, rediss:// or unix://, as in redis://:PASSWORD@HOST:"
                "6379/0, with any punctuation in the password percent-encoded."
            ) from None
        self._tls: dict[str, Any] = {}
        if self.url.startswith("rediss://"):
            files = {name: self._settings[name] for name in TLS_FILES if name in self._settings}
            self._tls = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True, **files}

    @cached_property
    def client(self) -> "redis.Redis":
        timeouts: dict[str, Any] = {"socket_timeout": TIMEOUT, "socket_connect_timeout": TIMEOUT}
        retry = Retry(ConstantBackoff(0.05), 1)  # Once, for a connection gone stale.
        required: dict[str, Any] = self._tls | {"decode_responses": True, "retry": retry}
        pool = redis.ConnectionPool(**timeouts | self._settings | required)
        return redis.Redis(connection_pool=pool)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except redis.AuthenticationError as error:
            raise BrokerError(
                f"The broker {self.location} refused our password, or wants one. "
                "Set CORPUSMILL_BROKER to redis://:PASSWORD@HOST:PORT."
            ) from error
        except redis.RedisError as error:
            raise BrokerError(
                f"Cannot use the broker {self.location}: {str(error).rstrip('.')}. Check that "
                "Redis is running there (`corpusmill up` starts one), or leave out --broker."
            ) from error

    @cached_property
    def app(self) -> "Celery":
        from celery import Celery

        # Celery lets this override its settings, and another project's broker is not ours.
        for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
            if f"CELERY_{name}" in os.environ:
                raise UsageError(f"CELERY_{name} would override the broker. Unset it.")
        app = Celery("corpusmill", broker=self._celery_url(), set_as_current=False)
        app.conf.update(
            accept_content=["json"],
            task_ignore_result=True,
            broker_use_ssl=self._tls or None,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,  # Or a full or read-only Redis ends the worker.
            broker_transport_options={
                "socket_timeout": 2 * TIMEOUT,
                "socket_connect_timeout": TIMEOUT,
                "socket_keepalive": not self.url.startswith("unix"),
            },
            worker_prefetch_multiplier=1,
            worker_pool_start_method="spawn",  # CUDA breaks across fork.
            worker_proc_alive_timeout=120,
            worker_send_task_events=True,
            worker_cancel_long_running_tasks_on_connection_loss=False,
        )
        return app

    def _celery_url(self) -> str:
        given = self._settings
        user, password = (quote(given.get(name, ""), safe="") for name in ("username", "password"))
        login, database = f"{user}:{password}@" if password else "", given.get("db", 0)
        if "path" in given:
            return f"redis+socket://{login}{given['path']}?virtual_host={database}"
        host = given.get("host", "localhost")
        address = f"[{host}]" if ":" in host else host
        return f"redis://{login}{address}:{given.get('port', 6379)}/{database}"
