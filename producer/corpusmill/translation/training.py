"""`corpusmill.train_translator`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

from corpusmill.exporting import Sorted
from corpusmill.job import Job, Location
from corpusmill.launch import Launch, Running
from corpusmill.model_folders import FolderExporter
from corpusmill.parallel import Parallel, scan_parallel
from corpusmill.summary import Summary
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.jobs.models import pin
from corpusmill_workers.jobs.records import Record
from corpusmill_workers.jobs.results import made_folder, result
from corpusmill_workers.jobs.spec import ModelRef
from corpusmill_workers.jobs.store import Store
from corpusmill_workers.languages import primary, standard
from corpusmill_workers.translate.direction import find_direction
from corpusmill_workers.translate.spec import Direction
from corpusmill_workers.translate.training_spec import (
    CARD,
    PARALLEL,
    STAGE,
    TrainTranslatorSpec,
    Tuning,
)


def train_translator(
    parallel: Parallel,
    output: Location | None = None,
    *,
    from_language: str,
    to_language: str,
    model: Location | None = None,
    prefix: str | None = None,
    epochs: int = 1,
    batch_tokens: int = 1024,
    learning_rate: float | None = None,
    dropout: float | None = None,
    train_embeddings: bool = False,
    encoding: str = "utf-8",
    **running: Unpack[Running],
) -> Job:
    """Fine-tune a translator on `parallel`: text in `from_language`, and its translation.

    The call returns when the folder `output` is written. The same call again resumes from the last
    checkpoint. Each option is that of `corpusmill train translator` with the same name.
    """
    tuning = Tuning.checked(
        epochs=epochs,
        batch_tokens=batch_tokens,
        learning_rate=learning_rate,
        dropout=dropout,
        train_embeddings=train_embeddings,
    )
    languages = standard(from_language), standard(to_language)
    TranslatorExporter.check(output, model)
    with Launch(output, **running) as launch:
        scan_parallel(launch, parallel, PARALLEL, languages, 1, encoding)
        translator, direction = pin_translator(
            model, from_language, to_language, prefix, launch.store
        )
        spec = launch.spec(
            TrainTranslatorSpec,
            translator=translator,
            from_language=from_language,
            to_language=to_language,
            direction=direction,
            tuning=tuning,
        )
        return launch.run(spec)


def pin_translator(
    model: Location | None, source: str, target: str, prefix: str | None, store: Store
) -> tuple[ModelRef, Direction]:
    default = f"Helsinki-NLP/opus-mt-{primary(source)}-{primary(target)}"
    reference, checkpoint = pin(model or default, store)
    return reference, find_direction(checkpoint, load_tokenizer(checkpoint), source, target, prefix)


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
