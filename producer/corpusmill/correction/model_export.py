"""Writes a trained corrector's folder."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from corpusmill.exporting import Sorted
from corpusmill.model_folders import FolderExporter
from corpusmill.summary import Summary
from corpusmill_workers.gec.card import round_name
from corpusmill_workers.gec.folder import SETTINGS
from corpusmill_workers.gec.specs import TrainGecSpec
from corpusmill_workers.jobs.records import Record
from corpusmill_workers.jobs.results import made_folder, result

NO_REAL_ERRORS = (
    "With no --unlabelled text, half of the clean text stands in for it, so the rounds add "
    "little. Give text with real errors, or save the time with --rounds 0."
)


class CorrectorExporter(FolderExporter):
    """Its rows are the figures of each round."""

    mark = SETTINGS

    def sort(self, results: Iterator[tuple[int, Record]]) -> Iterator[Sorted]:
        for _, record in results:
            rounds = enumerate(record.body["rounds"])
            kept = record.body["kept"]
            rows = [{"round": number, "kept": number == kept} | each for number, each in rounds]
            yield Sorted(rows, [], Counter())

    def parts(self) -> dict[str, Path]:
        return {".": made_folder(self.job, "choose")}

    def describe(self, summary: Summary) -> None:
        spec, chosen = self.job.spec, result(self.job, "choose").body
        assert isinstance(spec, TrainGecSpec)
        summary.rows = sum(each["pairs"] for each in chosen["rounds"])
        summary.measures = chosen["rounds"][chosen["kept"]]
        summary.notes = [
            f"{round_name(spec, number)}{' (kept)' * (number == chosen['kept'])}: "
            + ", ".join(f"{name.replace('_', ' ')} {value:,}" for name, value in each.items())
            for number, each in enumerate(chosen["rounds"])
        ]
        if spec.withholds_half:
            summary.notes.append(NO_REAL_ERRORS)
