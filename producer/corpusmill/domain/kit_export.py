"""Writes a trained kit's folder."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from corpusmill.exporting import Sorted
from corpusmill.model_folders import FolderExporter
from corpusmill.summary import Summary
from corpusmill_workers.domain.kit import SETTINGS
from corpusmill_workers.domain.specs import TrainDomainSpec
from corpusmill_workers.jobs.records import Record
from corpusmill_workers.jobs.results import made_folder, result


class KitExporter(FolderExporter):
    """Its one row is the kit's figures."""

    mark = SETTINGS

    def sort(self, results: Iterator[tuple[int, Record]]) -> Iterator[Sorted]:
        return (Sorted([record.body], [], Counter()) for _, record in results)

    def parts(self) -> dict[str, Path]:
        assert isinstance(self.job.spec, TrainDomainSpec)
        stages = self.job.spec.model_stages | {".": self.stage.name}
        return {place: made_folder(self.job, stage) for place, stage in stages.items()}

    def describe(self, summary: Summary) -> None:
        summary.measures = result(self.job, self.stage.name).body
        summary.rows = int(summary.measures.pop("sentences"))
