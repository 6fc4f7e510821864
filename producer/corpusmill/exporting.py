"""What every kind of export does: walk the results, count, and write the rejects and manifest."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import Any, ClassVar, NamedTuple, Protocol

from corpusmill.corpus import json_lines, sidecar
from corpusmill.corpus.atomic import Transaction, check_destinations
from corpusmill.insights import Insights
from corpusmill.progress import OnProgress, Progress
from corpusmill.results import Results
from corpusmill.summary import Summary
from corpusmill_workers import __version__
from corpusmill_workers.errors import UsageError
from corpusmill_workers.jobs.job import StoredJob
from corpusmill_workers.jobs.records import Json, Record
from corpusmill_workers.jobs.spec import Settings
from corpusmill_workers.jobs.status import JobStatus

MANIFEST_FORMAT = 1
LONGEST_SETTING = 200
COUNTED = ("job", "state", "rows", "lines", "rejected", "measures")


def refuse_unused(options: Settings, nothing_is_written: bool) -> None:
    """A later export would not know of them, and would silently do without."""
    if nothing_is_written and (chosen := options.model_dump(exclude_defaults=True)):
        option = next(iter(chosen)).replace("_", "-")
        raise UsageError(
            f"--{option} shapes the output, and none is written now. Give it to export."
        )


def _settings(values: Json, within: str = "") -> Iterator[str]:
    """As sacrebleu signs a score. Tables of rules are left to the spec."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _settings(value, f"{within}{name}.")
        elif value not in (None, "", []) and len(shown := str(value)) <= LONGEST_SETTING:
            yield f"{within}{name}:{shown}"


class Sorted(NamedTuple):
    """One chunk's rows, kept and rejected, and what became of its input lines."""

    kept: list[Json]
    rejected: list[Json]  # Each has a "reason".
    lines: Counter[str]


class Writer(Protocol):
    @property
    def paths(self) -> list[str]: ...

    def write(self, rows: list[Json]) -> None: ...


class Exporter(ABC):
    options_type: ClassVar[type[Settings]]
    follows: ClassVar[bool] = False  # Whether it can write each chunk as soon as that is done.

    def __init__(self, job: StoredJob, **options: Any) -> None:
        self.job, self.options = job, self.options_type.checked(**options)
        self.stage = list(job.stages.values())[-1]
        self.chunks = range(self.stage.chunks)  # Those to export.
        self.inputs: list[str] = job.about().get("paths", [])

    @abstractmethod
    def sort(self, results: Iterator[tuple[int, Record]]) -> Iterator[Sorted]:
        """Given each finished chunk's number and result, in order."""

    @abstractmethod
    def open(self, output: str) -> AbstractContextManager[Writer]: ...

    def notes(self, summary: Summary) -> list[str]:
        return []

    def insights(self, chunks: list[Sorted]) -> Insights:
        """For the report. `chunks` is a sample of what `sort` gives, and may be empty."""
        return Insights()

    @staticmethod
    def carried_columns(names: Iterable[str], own: Iterable[str]) -> dict[str, str]:
        """The output's name for each of the input's other columns, which must not hide ours."""
        taken, carried = {*own, "reason", "error"}, {}
        for name in names:
            carried[name] = name
            while carried[name] in taken:
                carried[name] = f"input_{carried[name]}"
            taken.add(carried[name])
        return carried

    @staticmethod
    def carried_values(carried: dict[str, str], lines: Record, place: int) -> Json:
        extras = lines.body["extras"]
        return {
            column: extras[name][place] if name in extras else None
            for name, column in carried.items()
        }

    def results(self, statuses: Iterable[JobStatus], partial: bool) -> Results:
        return Results(self.job, self.stage, self.chunks, statuses, partial)

    def rows(self, status: JobStatus, partial: bool) -> Iterator[Json]:
        chunks = self.sort(iter(self.results([status], partial)))
        return (row for each in chunks for row in each.kept)

    def write(self, output: str, status: JobStatus, partial: bool, progress: OnProgress) -> Summary:
        return self.write_results(output, self.results([status], partial), progress)

    def write_results(self, output: str, results: Results, progress: OnProgress) -> Summary:
        names = sidecar(output, "rejects.jsonl"), sidecar(output, "manifest.json")
        rows, lines, reasons = 0, Counter[str](), Counter[str]()
        expected = self._input_lines()
        check_destinations(names, self.inputs)
        # All three are written before any is renamed, so a full disk leaves the earlier ones.
        with Transaction() as sidecars, self.open(output) as writer:
            with sidecars.open(names[0]) as rejects:
                for each in self.sort(iter(results)):
                    writer.write(each.kept)
                    rejects.write(json_lines(each.rejected))
                    rows += len(each.kept)
                    lines.update(each.lines)
                    reasons.update(row["reason"] for row in each.rejected)
                    if not results.is_waiting:
                        progress(Progress("export", lines.total(), expected or None))
            status = results.status
            if expected > lines.total():
                lines["not_done"] = expected - lines.total()
            summary = Summary(status.job, status.kind, status.state, writer.paths, *names, rows)
            summary.lines, summary.rejected = dict(lines), dict(reasons.most_common())
            summary.measures = status.measures
            summary.notes = [*self.notes(summary), *status.notes]
            with sidecars.open(names[1]) as manifest:
                manifest.write(json.dumps(self._manifest(summary), indent=1).encode() + b"\n")
        return summary

    def _manifest(self, summary: Summary) -> Json:
        counts = {name: value for name, value in asdict(summary).items() if name in COUNTED}
        spec, export = (each.model_dump(mode="json") for each in (self.job.spec, self.options))
        return {
            "format": MANIFEST_FORMAT,
            "corpusmill": __version__,
            **counts,
            "signature": "|".join(_settings({"corpusmill": __version__} | spec | export)),
            "spec": spec,
            "export": export,
        }

    def _input_lines(self) -> int:
        if not self.stage.input:
            return 0
        source = self.job.spec.inputs[self.stage.input]
        ends = (self.chunks.start, self.chunks.stop)
        first, last = (min(source.lines, source.start(each)) for each in ends)
        return last - first
