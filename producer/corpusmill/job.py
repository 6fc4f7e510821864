"""A job, as a program sees it."""

import os
import pkgutil
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from corpusmill.drivers.in_process import InProcess
from corpusmill.drivers.watcher import Statuses, incomplete
from corpusmill.exporters import EXPORTERS
from corpusmill.progress import OnProgress, ignore
from corpusmill.summary import Summary
from corpusmill_workers.cluster.choice import broker_url
from corpusmill_workers.errors import DamagedResultError, StoreError, UnknownJobError, UsageError
from corpusmill_workers.jobs.job import StoredJob, job_ids
from corpusmill_workers.jobs.spec import JobSpec
from corpusmill_workers.jobs.status import JobStatus, StatusReader, read_statuses
from corpusmill_workers.jobs.store import Store

if TYPE_CHECKING:
    from corpusmill.drivers.on_cluster import OnCluster
    from corpusmill.exporting import Exporter
    from corpusmill.splitting import ScannedCorpus

Location = str | os.PathLike[str]
Driver: TypeAlias = "InProcess | OnCluster"
NO_CLUSTER = "--detach needs a cluster to carry on. Give --broker, or leave it out."


def choose_driver(broker: str | None, device: str, detach: bool = False) -> Driver:
    if url := broker_url(broker):
        from corpusmill.drivers.on_cluster import OnCluster  # Redis's client is slow to import.

        return OnCluster(url)
    if detach:
        raise UsageError(NO_CLUSTER)
    return InProcess(device)


class Job:
    """Get one from a call such as `translate`, or from `open_job`."""

    summary: Summary | None = None
    """Of the last export."""

    def __init__(self, stored: StoredJob, driver: Driver) -> None:
        self._stored, self._driver = stored, driver
        self.id = stored.id

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self._stored.spec.describe()}>"

    def status(self) -> JobStatus:
        return StatusReader(self._stored).read()

    def problems(self) -> list[str]:
        """What, if anything, keeps the cluster from running this job."""
        status = self.status()
        if not isinstance(self._driver, InProcess) and status.state in ("submitted", "splitting"):
            return self._driver.problems(self._stored, status.queue)
        return []

    def wait(self, progress: OnProgress = ignore) -> JobStatus:
        """Until the job is done. With no broker, this runs it."""
        return deque(self._watch(progress), maxlen=1)[0]

    def cancel(self) -> None:
        """Running chunks finish, and no more start. Nothing that is done is lost."""
        self._stored.raise_flag("cancelled")

    def resume(self, *, detach: bool = False, progress: OnProgress = ignore) -> JobStatus:
        """Go on after an interruption, a cancellation or a failure."""
        self._driver.check(self._stored.store)
        if detach and isinstance(self._driver, InProcess):
            raise UsageError(NO_CLUSTER)
        self._driver.start(self._stored)
        self._driver.hurry(self._stored)
        return self.status() if detach else self.wait(progress)

    def delete(self) -> None:
        """Remove its chunks from the store, and any model copied there for it alone."""
        store, models = self._stored.store, set[str]()
        with suppress(StoreError):
            models = self._stored.models()
        self._stored.delete()
        with suppress(StoreError):  # A job that cannot be read may need any of them.
            used = {model for other in _stored_jobs(store) for model in other.models()}
            for revision in models - used:
                store.remove(f"models/{revision}")

    def rows(self, *, partial: bool = False, **options: Any) -> Iterator[dict[str, Any]]:
        """The rows that `export` would write as JSONL, with the same options."""
        return self._exporter(self._stored, **options).rows(self._exportable(partial), partial)

    def export(
        self,
        output: Location,
        *,
        partial: bool = False,
        progress: OnProgress = ignore,
        **options: Any,
    ) -> Summary:
        """Write the output, its rejects and its manifest. Nothing is decoded again.

        With `partial`, write the chunks that are done so far. `options` are those of the call that
        made the job and that do not affect decoding, such as `keep_all` and `shard_rows`.
        """
        exporter = self._exporter(self._stored, **options)
        self.summary = exporter.write(
            os.fspath(output), self._exportable(partial), partial, progress
        )
        return self.summary

    def report(self, output: Location | None = None) -> str:
        """Write one self-contained HTML page, by default JOB.html, and return its name."""
        from corpusmill.report.page import write_report

        name = os.fspath(output or f"{self.id}.html")
        write_report(self._exporter(self._stored), self.status(), name)
        return name

    def finish(
        self, output: Location | None, progress: OnProgress = ignore, **options: Any
    ) -> None:
        """Wait and export, doing again any chunk that turns out to be damaged."""
        if output is None:
            self.wait(progress)
            return
        name = os.fspath(output)
        try:
            # Standard output cannot be taken back if the job fails.
            if self._exporter.follows and name != "-":
                exporter = self._exporter(self._stored, **options)
                with closing(self._watch(progress)) as statuses:
                    results = exporter.results(statuses, partial=False)
                    self.summary = exporter.write_results(name, results, progress)
                return
            self.wait(progress)
            self.export(name, progress=progress, **options)
        except DamagedResultError:
            self.resume(progress=progress)
            self.export(name, progress=progress, **options)

    def _watch(self, progress: OnProgress) -> Statuses:
        with closing(self._driver.watch(self._stored, progress)) as statuses:
            for status in statuses:
                yield status
        if status.state != "done":
            raise incomplete(status)

    @cached_property
    def _exporter(self) -> "type[Exporter]":
        if (kind := self._stored.spec.kind) not in EXPORTERS:
            raise UsageError(
                f"A {kind} job has no exporter, so it has no output or report. "
                "Add one to corpusmill.exporters.EXPORTERS."
            )
        return pkgutil.resolve_name(EXPORTERS[kind])

    def _exportable(self, partial: bool) -> JobStatus:
        status = self.status()
        if status.state != "done" and not partial:
            raise incomplete(status)
        return status


def submit(
    spec: JobSpec,
    inputs: "Mapping[str, ScannedCorpus]",
    store: Store,
    driver: Driver,
    also_read: Sequence[str] = (),
) -> Job:
    """Workers start on the first chunks while the rest are being written."""
    paths = [*also_read, *(path for corpus in inputs.values() for path in corpus.paths)]
    name = next((corpus.name for corpus in inputs.values()), "")
    local = [str(Path(path).absolute()) for path in paths if os.path.isfile(path)]  # noqa: PTH113
    stored = StoredJob.create(store, spec, name, local)
    retrying = bool(stored.flags().dead)  # Then a damaged input must be mended first.
    if not retrying:
        driver.start(stored)
    for key, corpus in inputs.items():
        corpus.write(stored, key)
    if retrying:
        driver.start(stored)
    driver.hurry(stored)
    return Job(stored, driver)


def open_job(
    job: str, *, store: Location | None = None, broker: str | None = None, device: str = "auto"
) -> Job:
    """`job` is an id, or enough of its start to tell it from the others."""
    opened = Store(store)
    matching = [each for each in job_ids(opened) if job and each.startswith(job)]
    if len(matching) > 1:
        raise UnknownJobError(f"{job} could be any of {', '.join(matching)}. Give more of the id.")
    return Job(StoredJob(opened, matching[0] if matching else job), choose_driver(broker, device))


def jobs(*, store: Location | None = None) -> list[JobStatus]:
    """Every job in the store, oldest first."""
    opened = Store(store)
    return sorted(read_statuses(opened, job_ids(opened)), key=lambda status: status.created)


def _stored_jobs(store: Store) -> Iterator[StoredJob]:
    for identifier in job_ids(store):
        with suppress(UnknownJobError):  # It is being created or deleted.
            yield StoredJob(store, identifier)
