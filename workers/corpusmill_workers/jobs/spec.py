"""What a job is: its inputs, its settings, and the stages that they imply."""

import hashlib
import json
import os
import pkgutil
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from corpusmill_workers.errors import StoreError, UsageError
from corpusmill_workers.jobs.kinds import KINDS
from corpusmill_workers.jobs.records import Json
from corpusmill_workers.jobs.store import FORMAT, require_known_format

Queue = Literal["translate", "generate", "correct", "train"]
QUEUES: tuple[Queue, ...] = get_args(Queue)
AGGREGATE = "aggregate"

FIRST_CHUNK_SIZE = 128
DEFAULT_CHUNK_SIZE = 8192
MAX_CHUNK_SIZE = 65_536


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """As the constructor, with errors that speak of command-line options."""
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            option = "".join(f"--{name}: ".replace("_", "-") for name in problem["loc"][:1])
            unknown = problem["type"] == "extra_forbidden"
            why = "This kind of job has no such option." if unknown else problem["msg"]
            raise UsageError(option + why.removeprefix("Value error, ")) from None


class Chunking(Settings):
    """Chunks start small, so that feedback comes early, and grow by a quarter each."""

    chunk_size: int = Field(DEFAULT_CHUNK_SIZE, ge=1, le=MAX_CHUNK_SIZE)

    @cached_property
    def _growing_starts(self) -> list[int]:
        starts = [0]
        while (size := max(FIRST_CHUNK_SIZE, starts[-1] // 4)) < self.chunk_size:
            starts.append(starts[-1] + size)
        return starts

    def start(self, index: int) -> int:
        """How many lines come before chunk `index`."""
        grown = min(index, len(self._growing_starts) - 1)
        return self._growing_starts[grown] + (index - grown) * self.chunk_size

    def count(self, lines: int) -> int:
        growing = sum(start < lines for start in self._growing_starts[:-1])
        return growing + max(0, -((self._growing_starts[-1] - lines) // self.chunk_size))


class Input(Chunking):
    digest: str
    lines: int
    columns: tuple[str, ...] = ()  # Carried through to the output.

    @property
    def chunks(self) -> int:
        return self.count(self.lines)


class ModelRef(Settings):
    """A commit of a model on the Hub or, with no name, a folder that the store holds by hash."""

    name: str | None = Field(None, pattern=r"^\w[\w.-]*(/\w[\w.-]*)?$")
    revision: str = Field(pattern=r"^[0-9a-f]{32,64}$")

    def __str__(self) -> str:
        return f"{self.name or 'local model'}@{self.revision[:8]}"


class Steering:
    """How the results of earlier chunks set up later ones. By default they do not."""

    def start(self) -> Json:
        return {}

    def observe(self, state: Json, summary: Json) -> Json:
        """The state after one more chunk. Chunks are observed in order."""
        return state

    def basis(self, index: int) -> int:
        """How many chunks must have been observed before chunk `index` can run."""
        return 0

    def recall(self, chunks: int, summary_of: Callable[[int], Json]) -> None:
        """Called before `observe`, for what the state is too small to hold of earlier chunks."""

    def ordered(self, state: Json) -> int | None:
        """How many chunks the stage now seems to need, if results decide that."""
        return None

    def failure(self, state: Json) -> str | None:
        """Why the stage ended short of its aim."""
        return None

    def measures(self, state: Json) -> dict[str, float]:
        """The figures to show a person."""
        return {}

    def notes(self, state: Json) -> list[str]:
        return []


@dataclass(frozen=True)
class Stage:
    name: str
    queue: Queue
    handler: str  # "module:function", imported only where the chunk runs.
    chunks: int  # The most, where the steering orders them.
    input: str | None = None  # The input whose chunks this stage's chunks read.
    steering: Steering = field(default_factory=Steering)

    def length(self, state: Json) -> int:
        ordered = self.steering.ordered(state)
        return self.chunks if ordered is None else min(self.chunks, ordered)


class JobSpec(Settings):
    format: int = FORMAT
    kind: str
    inputs: dict[str, Input]
    seed: int = Field(0, ge=0, lt=1 << 63)

    @abstractmethod
    def stages(self) -> list[Stage]: ...

    @abstractmethod
    def describe(self) -> str: ...

    def models(self) -> list[ModelRef]:
        return [value for _, value in self if isinstance(value, ModelRef)]

    def serialised(self) -> bytes:
        return json.dumps(self.model_dump(mode="json"), indent=1, sort_keys=True).encode()


def job_id(serialised_spec: bytes) -> str:
    return hashlib.sha256(serialised_spec).hexdigest()[:12]


def parse_spec(serialised: bytes) -> JobSpec:
    fields = json.loads(serialised)
    require_known_format(fields["format"], "The job")
    try:
        return _spec_class(fields["kind"]).model_validate(fields)
    except (KeyError, ValidationError) as error:
        cure = "" if fields["kind"] in KINDS else ", or list its kind in CORPUSMILL_KINDS"
        raise StoreError(
            f"This corpusmill does not understand that {fields['kind']} job. "
            f"Install the version that submitted it{cure}."
        ) from error


def _spec_class(kind: str) -> type[JobSpec]:
    entries = [each.partition("=") for each in os.environ.get("CORPUSMILL_KINDS", "").split()]
    added = {name: place for name, _, place in entries}
    if not all(added.values()):
        raise UsageError("CORPUSMILL_KINDS takes KIND=MODULE:CLASS, with spaces between several.")
    if kind not in added:
        return pkgutil.resolve_name(KINDS[kind])
    try:
        return pkgutil.resolve_name(added[kind])
    except (ImportError, AttributeError, ValueError) as error:
        raise StoreError(
            f"CORPUSMILL_KINDS names {added[kind]}, which cannot be imported ({error}). "
            "Check the name and PYTHONPATH."
        ) from error
