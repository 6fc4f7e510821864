"""Prometheus metrics, read from the ledger and the store at each scrape."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from corpusmill_workers.cluster.ledger import Ledger
from corpusmill_workers.jobs.job import active_job_ids
from corpusmill_workers.jobs.status import read_statuses
from corpusmill_workers.jobs.store import Store

TOTALS = {
    "chunks": "Chunks committed.",
    "rows": "Rows produced; its rate is the throughput.",
    "retries": "Chunks handed out again after a failure or a lost lease.",
    "dead": "Chunks given up on.",
}


def serve_metrics(ledger: Ledger, store: Store, address: str, port: int) -> None:
    registry = CollectorRegistry()
    registry.register(ClusterCollector(ledger, store))
    start_http_server(port, address, registry)


class ClusterCollector(Collector):
    def __init__(self, ledger: Ledger, store: Store) -> None:
        self.ledger, self.store = ledger, store

    def collect(self) -> Iterator[Metric]:
        ledger, backlog = self.ledger, self.ledger.open_chunks()
        running = Counter(each.queue for each in ledger.running())
        workers = Counter(queue for worker in ledger.workers() for queue in worker.queues)
        for family, name, meaning, values in (
            (GaugeMetricFamily, "open_chunks", "Chunks that are ready or running.", backlog),
            (GaugeMetricFamily, "running_chunks", "Chunks under a lease.", running),
            (GaugeMetricFamily, "workers", "Live workers.", workers),
            *(
                (CounterMetricFamily, name, text, ledger.totals(name))
                for name, text in TOTALS.items()
            ),
        ):
            metric = family(f"corpusmill_{name}", meaning, labels=["queue"])
            for queue in backlog:
                metric.add_metric([queue], values[queue])
            yield metric
        yield from self._jobs()

    def _jobs(self) -> Iterator[Metric]:
        gauges: dict[str, GaugeMetricFamily] = {}
        for status in read_statuses(self.store, active_job_ids(self.store)):
            pending = status.chunks - status.chunks_done
            for name, value in {"pending_chunks": pending, **status.measures}.items():
                meaning = f"The job's {name.replace('_', ' ')}."
                fresh = GaugeMetricFamily(f"corpusmill_job_{name}", meaning, labels=["job_id"])
                gauges.setdefault(name, fresh).add_metric([status.job], value)
        yield from gauges.values()
