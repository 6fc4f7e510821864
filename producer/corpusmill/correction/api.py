"""`corpusmill.correct`."""

import os
from pathlib import Path
from typing import Unpack

from corpusmill.corpus.atomic import check_destinations
from corpusmill.correction.export import CorrectionOptions
from corpusmill.correction.formats import Format, format_of
from corpusmill.job import Job, Location
from corpusmill.launch import Launch, Running
from corpusmill.sources import Source
from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.engine.settings import Precision
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.errors import LanguageError, ModelError
from corpusmill_workers.gec.coverage import require_vocabulary
from corpusmill_workers.gec.folder import CorrectorSettings
from corpusmill_workers.gec.specs import CORPUS, CorrectSpec, TrainGecSpec
from corpusmill_workers.gec.tagging.tags import is_tagger
from corpusmill_workers.gec.words import looks_tokenised
from corpusmill_workers.jobs.job import JOB_ID, Chunk, StoredJob
from corpusmill_workers.jobs.models import fetch, pin
from corpusmill_workers.jobs.results import made_model
from corpusmill_workers.jobs.spec import ModelRef
from corpusmill_workers.jobs.store import Store
from corpusmill_workers.languages import primary, standard

DEFAULT_MODEL = "Unbabel/gec-t5_small"
# Correctors on the Hub that do not say what they need.
KNOWN_MODELS = {DEFAULT_MODEL: {"language": "en", "prefix": "gec: "}}


def correct(
    source: Source,
    output: Location | None = None,
    *,
    model: Location | None = None,
    lang: str | None = None,
    prefix: str | None = None,
    tokenised: bool | None = None,
    critic: bool = True,
    min_confidence: float | None = None,
    format: Format | None = None,
    precision: Precision = "auto",
    column: str | None = None,
    encoding: str = "utf-8",
    **running: Unpack[Running],
) -> Job:
    """Make the fewest edits that each line's grammar and spelling need.

    `source` is a file, glob or URL, a list of `Path`s, or a list of strings to correct. `model` is
    a folder, a Hub name or the id of a `train gec` job in the store. Each option is that of the
    command `corpusmill correct` with the same name.
    """
    options = CorrectionOptions.checked(format=format, min_confidence=min_confidence)
    model, language = model or DEFAULT_MODEL, lang and standard(lang)
    known = KNOWN_MODELS.get(os.fspath(model).partition("@")[0], {})
    _require_same(language, known.get("language"), model)
    with Launch(output, options, **running) as launch:
        corpus = launch.scan(CORPUS, source, column=column, encoding=encoding, language=language)
        if output is not None:
            options.format or format_of(os.fspath(output))
            check_destinations([os.fspath(output)], corpus.paths)
        reference, checkpoint = _pin_corrector(model, launch.store)
        if prefix and is_tagger(checkpoint):
            raise ModelError(f"{model} tags its input, and takes no prefix. Leave out --prefix.")
        changes: dict[str, object] = known | ({} if prefix is None else {"prefix": prefix})
        if not critic:
            changes["min_suspicion"] = 0
        settings = CorrectorSettings.read(checkpoint).model_copy(update=changes)
        _require_same(language, settings.language, model)
        require_vocabulary(load_tokenizer(checkpoint), corpus.sample, os.fspath(model))
        spec = launch.spec(
            CorrectSpec,
            model=reference,
            language=language or settings.language or "en",
            tokenised=looks_tokenised(corpus.sample) if tokenised is None else tokenised,
            use_critic=critic,
            precision=precision,
            settings=settings,
        )
        return launch.run(spec)


def _pin_corrector(model: Location, store: Store) -> tuple[ModelRef, Checkpoint]:
    if isinstance(model, str) and JOB_ID.fullmatch(model) and not Path(model).is_dir():
        job = StoredJob(store, model)
        if not (isinstance(job.spec, TrainGecSpec) and job.summary(Chunk("choose", 0))):
            raise ModelError(
                f"Job {model} is not a finished `train gec` job. Give another --model."
            )
        reference = made_model(job, "choose")
        return reference, Checkpoint(fetch(reference, store))
    reference, checkpoint = pin(model, store)
    if not (checkpoint.config.get("is_encoder_decoder") or is_tagger(checkpoint)):
        raise ModelError(
            f"A {checkpoint.model_type} model cannot correct. Give --model a sequence-to-sequence "
            "model, or one that `corpusmill train gec` made."
        )
    return reference, checkpoint


def _require_same(asked: str | None, served: str | None, model: Location) -> None:
    if asked and served and primary(asked) != primary(served):
        raise LanguageError(
            f"{model} corrects {served}, not {asked}. Give another --model; "
            f"`corpusmill train gec --lang {asked}` makes one."
        )
