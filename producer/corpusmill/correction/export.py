"""Turns a correction job's edits into corrected lines."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import BinaryIO, NamedTuple

from pydantic import Field

from corpusmill.corpus import open_atomic
from corpusmill.corpus.names import STANDARD_STREAM
from corpusmill.correction.formats import Format, Render, format_of, renderer
from corpusmill.exporting import Exporter, Sorted, Writer
from corpusmill.insights import Insights
from corpusmill.progress import OnProgress
from corpusmill.summary import Summary
from corpusmill_workers.gec.edits import Edit, apply_edits
from corpusmill_workers.gec.specs import CORPUS, CorrectSpec
from corpusmill_workers.jobs.records import Json, Record
from corpusmill_workers.jobs.spec import Settings
from corpusmill_workers.jobs.status import JobStatus

COLUMNS = ("line", "text", "corrected", "edits")


class CorrectionOptions(Settings):
    format: Format | None = None  # By default, as the output's extension says.
    min_confidence: float | None = Field(None, ge=0, le=1)  # By default, the model's own.


class LineWriter(NamedTuple):
    paths: list[str]
    file: BinaryIO
    render: Render

    def write(self, rows: list[Json]) -> None:
        self.file.write(b"".join(map(self.render, rows)))


class CorrectionExporter(Exporter):
    options_type = CorrectionOptions
    options: CorrectionOptions

    @cached_property
    def spec(self) -> CorrectSpec:
        assert isinstance(self.job.spec, CorrectSpec)
        return self.job.spec

    @contextmanager
    def open(self, output: str) -> Iterator[Writer]:
        on_screen = output == STANDARD_STREAM and sys.stdout.isatty()
        render = renderer(
            self.options.format or format_of(output),
            self.spec.language,
            self.spec.tokenised,
            coloured=on_screen and not os.environ.get("NO_COLOR"),
        )
        with open_atomic(output, self.inputs) as file:
            yield LineWriter([output], file, render)

    def write(self, output: str, status: JobStatus, partial: bool, progress: OnProgress) -> Summary:
        if output != STANDARD_STREAM:
            return super().write(output, status, partial, progress)
        # As a filter, it leaves no files behind.
        lines = Counter[str]()
        with self.open(output) as writer:
            for each in self.sort(iter(self.results([status], partial))):
                writer.write(each.kept)
                lines.update(each.lines)
        summary = Summary(status.job, status.kind, status.state, [output], rows=lines.total())
        summary.lines = dict(lines)
        summary.notes = self.notes(summary)
        return summary

    def notes(self, summary: Summary) -> list[str]:
        if not summary.lines.get("not_checked"):
            return []
        return [
            "Lines that were not checked, wholly or in part, keep their text where they were not."
        ]

    def insights(self, chunks: list[Sorted]) -> Insights:
        edits = [row["edits"] for chunk in chunks for row in chunk.kept]
        confidences = [edit["confidence"] for line in edits for edit in line]
        return Insights(
            {"Confidence of each edit": confidences, "Edits in a line": list(map(len, edits))}
        )

    def sort(self, results: Iterator[tuple[int, Record]]) -> Iterator[Sorted]:
        return (self._sort_chunk(self.job.input(CORPUS, number), each) for number, each in results)

    def _sort_chunk(self, lines: Record, result: Record) -> Sorted:
        out = Sorted([], [], Counter(corrected=0, unchanged=0))
        least = self.options.min_confidence
        least = self.spec.settings.min_confidence if least is None else least
        carried = self.carried_columns(self.spec.inputs[CORPUS].columns, COLUMNS)
        errors, unchecked = dict(result.header["errors"]), set(result.header["unchecked"])
        for place, (text, found) in enumerate(zip(lines.body["texts"], result.body, strict=True)):
            edits = [edit for each in found if (edit := Edit(*each)).confidence >= least]
            row: Json = {"line": lines.header["first_line"] + place, "text": text}
            row["corrected"] = apply_edits(text, edits)
            row["edits"] = [
                edit._asdict() | {"original": text[edit.start : edit.end]} for edit in edits
            ]
            row |= self.carried_values(carried, lines, place)
            out.kept.append(row)
            fate = "corrected" if edits else "unchanged"
            if place in errors or place in unchecked:
                why = {"reason": "too_long_or_looping"}
                if place in errors:
                    why = {"reason": "error", "error": errors[place]}
                out.rejected.append(row | why)
                fate = "not_checked"
            out.lines[fate] += 1
        return out
