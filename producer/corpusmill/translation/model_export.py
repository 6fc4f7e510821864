"""Writes a fine-tuned translator's folder."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from corpusmill.exporting import Sorted
from corpusmill.model_folders import FolderExporter
from corpusmill.summary import Summary
from corpusmill_workers.jobs.records import Record
from corpusmill_workers.jobs.results import made_folder, result
from corpusmill_workers.translate.training_spec import CARD, PARALLEL, STAGE


class TranslatorExporter(FolderExporter):
    """Its rows are the points of the training curve."""

    mark = CARD

    def sort(self, results: Iterator[tuple[int, Record]]) -> Iterator[Sorted]:
        for _, record in results:
            yield Sorted([{"loss": loss} for loss in record.header["losses"]], [], Counter())

    def parts(self) -> dict[str, Path]:
        return {".": made_folder(self.job, STAGE)}

    def describe(self, summary: Summary) -> None:
        fit = result(self.job, STAGE).header
        summary.rows, lines = fit["rows"], self.job.spec.inputs[PARALLEL[0]].lines
        blank = lines - fit["rows"] - fit["too_long"]
        summary.lines = {"learnt": fit["rows"], "blank": blank, "too_long": fit["too_long"]}
        summary.measures = {"steps": fit["steps"], "loss": fit["losses"][-1]}
