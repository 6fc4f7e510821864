"""One job's files in the store. docs/store.md describes them."""

import json
import re
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

from corpusmill_workers.errors import DamagedRecordError, DamagedResultError, UnknownJobError
from corpusmill_workers.jobs import records
from corpusmill_workers.jobs.records import Json, Record
from corpusmill_workers.jobs.spec import JobSpec, Stage, job_id, parse_spec
from corpusmill_workers.jobs.store import Store

T = TypeVar("T")
JOB_ID = re.compile(r"[0-9a-f]{12}")


class Chunk(NamedTuple):
    stage: str
    number: int

    def __str__(self) -> str:
        return f"{self.stage}.{self.number}"

    @classmethod
    def parse(cls, name: str) -> Self:
        stage, _, number = name.rpartition(".")
        return cls(stage, int(number))


class Flags(NamedTuple):
    cancelled: bool
    dead: list[Chunk]  # Failed repeatedly; `resume` tries them again.
    redo: list[Chunk]  # Their results were found damaged.


def job_ids(store: Store) -> list[str]:
    return [name for name in store.names("jobs") if JOB_ID.fullmatch(name)]


def active_job_ids(store: Store) -> list[str]:
    """The jobs that the cluster has been asked to run."""
    return [name for name in store.names("active") if JOB_ID.fullmatch(name)]


def active_mark(store: Store, identifier: str) -> str | None:
    """A job that is deleted and submitted again has the same id, but a new mark."""
    mark = store.read(f"active/{identifier}") if JOB_ID.fullmatch(identifier) else None
    return None if mark is None else mark.decode()


class StoredJob:
    def __init__(self, store: Store, identifier: str) -> None:
        self.store, self.id = store, identifier
        serialised = store.read(self.key("spec.json")) if JOB_ID.fullmatch(identifier) else None
        if serialised is None:
            raise UnknownJobError(
                f"There is no job {identifier!r} in the store {store.location}. "
                "`corpusmill jobs` lists them; --store names another store."
            )
        self._serialised = serialised

    @cached_property
    def spec(self) -> JobSpec:
        """Parsed late, so that a job that cannot be read can still be deleted."""
        if job_id(self._serialised) != self.id:
            raise DamagedRecordError(
                f"The spec of job {self.id} was altered. Run its command again, or delete it."
            )
        return parse_spec(self._serialised)

    @cached_property
    def stages(self) -> dict[str, Stage]:
        return {stage.name: stage for stage in self.spec.stages()}

    @classmethod
    def create(cls, store: Store, spec: JobSpec, name: str, paths: list[str]) -> Self:
        """Or open it, if the same job is there already. No export will overwrite `paths`."""
        serialised = spec.serialised()
        identifier = job_id(serialised)
        created = datetime.now(UTC).isoformat(timespec="seconds")
        about = {"name": name, "created": created, "paths": paths}
        store.id  # noqa: B018 - marks a new store, and refuses one of a later format.
        store.create(f"jobs/{identifier}/about.json", json.dumps(about).encode())
        key = f"jobs/{identifier}/spec.json"
        if store.read(key) not in (None, serialised):
            store.remove(key)
        store.create(key, serialised)
        return cls(store, identifier)

    def key(self, *parts: object) -> str:
        return "/".join(map(str, ("jobs", self.id, *parts)))

    def exists(self) -> bool:
        return self.store.exists(self.key("spec.json"))

    def about(self) -> Json:
        return json.loads(self.store.read(self.key("about.json")) or "{}")

    def models(self) -> set[str]:
        """The revisions of the models that it uses, and of those that its stages have made."""
        made = ((self.summary(Chunk(stage, 0)) or {}).get("model") for stage in self.stages)
        return {*(model.revision for model in self.spec.models()), *filter(None, made)}

    def delete(self) -> None:
        self.set_active(False)
        # The bulk goes first, so that an interrupted deletion can be repeated. Then the spec,
        # without which workers stop writing, and then whatever they wrote meanwhile.
        self.raise_flag("cancelled")
        for part in ("history", "input", "result", "spec.json"):
            self.store.remove(self.key(part))
        self.store.remove(self.key())

    def is_active(self) -> bool:
        return self.store.exists(f"active/{self.id}")

    def set_active(self, active: bool) -> None:
        if active:
            self.store.create(f"active/{self.id}", secrets.token_hex(8).encode())
        else:
            self.store.remove(f"active/{self.id}")

    def input_key(self, name: str, number: int) -> str:
        return self.key("input", name, number)

    def input(self, name: str, number: int) -> Record:
        key = self.input_key(name, number)
        try:
            if record := records.read(self.store, key):
                return record
        except DamagedRecordError:
            pass
        raise DamagedRecordError(
            f"{key} in the store is missing, torn or altered. "
            "Run the job's command again to rewrite it."
        )

    def result_key(self, chunk: Chunk) -> str:
        return self.key("result", *chunk)

    def result(self, chunk: Chunk) -> Record | None:
        return self._read_result(records.read, chunk)

    def summary(self, chunk: Chunk) -> Json | None:
        return self._read_result(records.read_header, chunk)

    def required(self, read: Callable[[Chunk], T | None], chunk: Chunk) -> T:
        """The result or summary of a chunk that was done. If it is lost, it is to be done again."""
        if (found := read(chunk)) is None:
            self.raise_flag(f"redo.{chunk}")
            raise DamagedResultError(
                f"The result {chunk} is torn, altered or missing. "
                f"`corpusmill resume {self.id}` makes it again."
            )
        return found

    def _read_result(self, read: Callable[[Store, str], T], chunk: Chunk) -> T | None:
        try:
            return read(self.store, self.result_key(chunk))
        except DamagedRecordError:
            self.raise_flag(f"redo.{chunk}")
            self.store.remove(self.result_key(chunk))
            return None

    def history_key(self, stage: Stage, number: int) -> str:
        return self.key("history", stage.name, number)

    def flags(self) -> Flags:
        names = self.store.names(self.key("flags"))
        dead, redo = (
            sorted(Chunk.parse(name.removeprefix(kind)) for name in names if name.startswith(kind))
            for kind in ("dead.", "redo.")
        )
        return Flags("cancelled" in names, dead, redo)

    def raise_flag(self, name: str, reason: str = "") -> None:
        self.store.create(self.key("flags", name), reason.encode())

    def flag_reason(self, name: str) -> str:
        return (self.store.read(self.key("flags", name)) or b"").decode()

    def lower_flag(self, name: str) -> None:
        self.store.remove(self.key("flags", name))

    def reopen(self) -> None:
        """Undo a cancellation, and give dead chunks another chance."""
        for name in ("cancelled", *(f"dead.{chunk}" for chunk in self.flags().dead)):
            self.lower_flag(name)
