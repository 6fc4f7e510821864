"""Writes a trained corrector's folder."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from corpusmill.corpus.filesystems import failures_as
from corpusmill.exporting import Exporter, Sorted
from corpusmill.job import Location
from corpusmill.progress import OnProgress
from corpusmill.summary import Summary
from corpusmill_workers.errors import IncompleteJobError, OutputError
from corpusmill_workers.gec.card import round_name
from corpusmill_workers.gec.folder import SETTINGS
from corpusmill_workers.gec.specs import TrainGecSpec
from corpusmill_workers.gec.stages.results import made_folder, result
from corpusmill_workers.jobs.records import Record
from corpusmill_workers.jobs.spec import Settings
from corpusmill_workers.jobs.status import JobStatus

NO_REAL_ERRORS = (
    "With no --unlabelled text, half of the clean text stands in for it, so the rounds add "
    "little. Give text with real errors, or save the time with --rounds 0."
)


def check_model_output(output: str, base: Location | None = None) -> None:
    with failures_as(OutputError, output):
        folder = Path(output).expanduser().resolve()
        if output == "-" or "://" in output or folder.is_file():
            raise OutputError("a model is written to a local folder; give -o one")
        if base and Path(base).expanduser().resolve() == folder:
            raise OutputError("this is the --model to start from; give -o another name")
        if folder.exists() and any(folder.iterdir()) and not (folder / SETTINGS).exists():
            raise OutputError("this folder holds other files; give -o a new or empty one")
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise OutputError(f"{nearest} is not a folder that you can write to")


class CorrectorExporter(Exporter):
    """Its rows are the figures of each round."""

    options_type = Settings

    def sort(self, results: Iterator[tuple[int, Record]]) -> Iterator[Sorted]:
        for _, record in results:
            rounds = enumerate(record.body["rounds"])
            kept = record.body["kept"]
            rows = [{"round": number, "kept": number == kept} | each for number, each in rounds]
            yield Sorted(rows, [], Counter())

    def open(self, output: str) -> NoReturn:
        raise OutputError("A model is written to a folder, and not row by row.")

    def write(self, output: str, status: JobStatus, partial: bool, progress: OnProgress) -> Summary:
        spec = self.job.spec
        assert isinstance(spec, TrainGecSpec)
        if status.state != "done":
            raise IncompleteJobError(f"Job {status.job} has no model yet; it is at {status.stage}.")
        check_model_output(output)
        chosen, model = result(self.job, "choose").body, made_folder(self.job, "choose")
        with failures_as(OutputError, output):
            _copy(model, Path(output).expanduser())
        notes = [
            f"{round_name(spec, number)}{' (kept)' * (number == chosen['kept'])}: "
            + ", ".join(f"{name.replace('_', ' ')} {value:,}" for name, value in each.items())
            for number, each in enumerate(chosen["rounds"])
        ]
        if spec.withholds_half:
            notes.append(NO_REAL_ERRORS)
        return Summary(
            status.job,
            status.kind,
            status.state,
            [output],
            rows=sum(each["pairs"] for each in chosen["rounds"]),
            measures=chosen["rounds"][chosen["kept"]],
            notes=notes,
        )


def _copy(model: Path, folder: Path) -> None:
    """Nothing is replaced until all is copied, and files that are not the model's stay."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".corpusmill-", dir=folder) as staged:
        copies = [Path(shutil.copy(path, staged)) for path in model.iterdir()]
        for path in copies:
            path.replace(folder / path.name)
