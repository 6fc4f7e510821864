"""`corpusmill.train_translator`."""

from typing import Unpack

from corpusmill.job import Job, Location
from corpusmill.launch import Launch, Running
from corpusmill.parallel import Parallel, scan_parallel
from corpusmill.translation.bases import translator_to_tune
from corpusmill.translation.model_export import TranslatorExporter
from corpusmill_workers.languages import standard
from corpusmill_workers.translate.training_spec import PARALLEL, TrainTranslatorSpec, Tuning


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
        base = translator_to_tune(model, from_language, to_language, prefix, launch.store)
        return launch.run(launch.spec(TrainTranslatorSpec, tuning=tuning, **base))
