"""How far a job has come, read from the store alone."""

import logging
from dataclasses import dataclass
from typing import Literal

from corpusmill_workers.errors import StoreError, UnknownJobError
from corpusmill_workers.jobs import history
from corpusmill_workers.jobs.coordinator import is_split
from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.store import Store

logger = logging.getLogger(__name__)

State = Literal["done", "cancelled", "failed", "splitting", "submitted", "unfinished"]


@dataclass(frozen=True)
class JobStatus:
    """Progress is that of the current stage, up to its first chunk that is not done."""

    job: str
    kind: str
    name: str
    description: str
    created: str
    state: State
    stage: str
    queue: str
    chunks_done: int
    chunks: int
    lines_done: int
    lines: int
    rows: int
    measures: dict[str, float]
    notes: list[str]
    errors: list[str]


class StatusReader:
    """Remembers how far the job had come, so that polling is cheap."""

    def __init__(self, job: StoredJob) -> None:
        self.job, self._about = job, job.about()
        self._observed = dict.fromkeys(job.stages, 0)

    def read(self) -> JobStatus:
        job, flags = self.job, self.job.flags()
        for stage in job.stages.values():
            known = 0 if flags.cancelled else self._observed[stage.name]  # It may be going.
            observed = history.count_observed(job, stage, known)
            self._observed[stage.name] = observed
            if observed < stage.chunks:
                break
        entry = history.entry_after(job, stage, observed)
        length, failure = stage.length(entry["state"]), stage.steering.failure(entry["state"])
        errors = [f"Chunk {chunk}: {job.flag_reason(f'dead.{chunk}')}" for chunk in flags.dead]
        state: State
        if observed == length and not flags.redo:
            state = "failed" if failure else "done"
        elif flags.cancelled:
            state = "cancelled"
        elif flags.dead:
            state = "failed"
        elif not is_split(job):
            state = "splitting"
        else:
            state = "submitted" if job.is_active() else "unfinished"
        return JobStatus(
            job=job.id,
            kind=job.spec.kind,
            name=self._about.get("name", ""),
            description=job.spec.describe(),
            created=self._about.get("created", ""),
            state=state,
            stage=stage.name,
            queue=stage.queue,
            chunks_done=observed,
            chunks=length,
            lines_done=entry["lines"],
            lines=job.spec.inputs[stage.input].lines if stage.input else 0,
            rows=entry["rows"],
            measures=stage.steering.measures(entry["state"]),
            notes=stage.steering.notes(entry["state"]),
            errors=[failure] if failure else errors,
        )


def read_statuses(store: Store, identifiers: list[str]) -> list[JobStatus]:
    """One job that cannot be read does not hide the others."""
    statuses = []
    for identifier in identifiers:
        try:
            statuses.append(StatusReader(StoredJob(store, identifier)).read())
        except UnknownJobError:
            pass  # It is being created or deleted.
        except StoreError as error:
            logger.warning("Job %s cannot be read. %s", identifier, error)
    return statuses
