"""Writes what a training job made: a model's folder, or a kit's."""

import os
import shutil
import tempfile
from abc import abstractmethod
from itertools import product
from pathlib import Path
from typing import ClassVar, NoReturn

from corpusmill.corpus.atomic import check_folder
from corpusmill.corpus.filesystems import failures_as
from corpusmill.exporting import Exporter
from corpusmill.job import Location
from corpusmill.progress import OnProgress
from corpusmill.summary import Summary
from corpusmill_workers.errors import IncompleteJobError, OutputError
from corpusmill_workers.jobs.spec import Settings
from corpusmill_workers.jobs.status import JobStatus

STAGING = ".corpusmill-"
# An earlier model's would be taken for part of the new one.
OPTIONAL_FILES = (
    *("source.spm", "target.spm", "spiece.model", "sentencepiece.bpe.model", "merges.txt"),
    *("vocab.json", "vocab.txt", "target_vocab.json", "tokenizer.json", "added_tokens.json"),
    *("special_tokens_map.json", "generation_config.json"),
)


class FolderExporter(Exporter):
    options_type = Settings
    mark: ClassVar[str]  # A file that shows a folder to be an earlier output, and replaceable.

    @abstractmethod
    def parts(self) -> dict[str, Path]:
        """The folders to copy, by their places in the output."""

    @abstractmethod
    def describe(self, summary: Summary) -> None:
        """Fill in the summary's figures."""

    @classmethod
    def check(cls, output: Location | None, *bases: Location | None) -> None:
        """`bases` are the models to start from: folders, or names on the Hub."""
        if output is None:
            return
        with failures_as(OutputError, name := os.fspath(output)):
            folder = Path(name).expanduser().resolve()
            if name == "-" or "://" in name or folder.is_file():
                raise OutputError("a model is written to a local folder; give -o one")
            others = [path for path in folder.glob("*") if not path.name.startswith(STAGING)]
            if others and not (folder / cls.mark).exists():
                raise OutputError("this folder holds other files; give -o a new or empty one")
            paths = (Path(base).expanduser().resolve() for base in bases if base)
            if any(path.is_dir() and path.is_relative_to(folder) for path in paths):
                raise OutputError("this holds the model to start from; give -o another name")
            check_folder(folder)

    def open(self, output: str) -> NoReturn:
        raise OutputError("A model is written to a folder, and not row by row.")

    def write(self, output: str, status: JobStatus, partial: bool, progress: OnProgress) -> Summary:
        if status.state != "done":
            raise IncompleteJobError(f"Job {status.job} has no model yet; it is at {status.stage}.")
        self.check(output)
        parts = self.parts()
        with failures_as(OutputError, output):
            _copy(parts, Path(output).expanduser())
        summary = Summary(status.job, status.kind, status.state, [output])
        self.describe(summary)
        return summary


def _copy(parts: dict[str, Path], folder: Path) -> None:
    """Nothing is replaced until all is copied, and files that are not the model's stay."""
    folder.mkdir(parents=True, exist_ok=True)
    for abandoned in folder.glob(f"{STAGING}*"):
        shutil.rmtree(abandoned)
    with tempfile.TemporaryDirectory(prefix=STAGING, dir=folder) as staged:
        for place, part in parts.items():
            shutil.copytree(part, Path(staged, place), dirs_exist_ok=True)
        for place, name in product(parts, OPTIONAL_FILES):
            (folder / place / name).unlink(missing_ok=True)
        for path in [path for path in Path(staged).rglob("*") if path.is_file()]:
            target = folder / path.relative_to(staged)
            target.parent.mkdir(exist_ok=True)
            path.replace(target)
