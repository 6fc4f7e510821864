"""`corpusmill.train_gec`."""

import logging
import os
from collections.abc import Sequence
from typing import Unpack

import orjson

from corpusmill.correction.bases import pin_fixer, pin_masked_model
from corpusmill.correction.model_export import NO_REAL_ERRORS, CorrectorExporter
from corpusmill.correction.references import read_references
from corpusmill.job import Job, Location
from corpusmill.launch import Launch, Running
from corpusmill.sources import Source
from corpusmill.splitting import ScannedCorpus
from corpusmill_workers.errors import InputError
from corpusmill_workers.gec.coverage import require_language
from corpusmill_workers.gec.language import Language, Scheme, load_language
from corpusmill_workers.gec.scoring import Reference, errant_aligner, scoring_method
from corpusmill_workers.gec.specs import (
    CLEAN,
    DEV,
    LABELLED,
    UNLABELLED,
    Preset,
    TrainGecSpec,
    plan_for,
)
from corpusmill_workers.gec.stages.training_task import FEWEST_WORDS
from corpusmill_workers.gec.words import split_sentences

logger = logging.getLogger("corpusmill")

FEWEST_SENTENCES = {CLEAN: 1000, UNLABELLED: 100}


def train_gec(
    clean: Source,
    output: Location | None = None,
    *,
    lang: str = "en",
    lang_settings: Location | None = None,
    unlabelled: Source | None = None,
    labelled: Sequence[Location] | Location | None = None,
    dev: Location | None = None,
    preset: Preset = "quick",
    model: Location | None = None,
    mlm: Location | None = None,
    critic: Location | None = None,
    scheme: Scheme = "mixed",
    pairs: int | None = None,
    rounds: int | None = None,
    round_pairs: int | None = None,
    round_lines: int | None = None,
    batch_tokens: int | None = None,
    learning_rate: float | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    **running: Unpack[Running],
) -> Job:
    """Train a corrector from clean text and, if there is any, text with errors but no corrections.

    The call returns when the folder `output` is written. The same call again resumes from the last
    checkpoint. Each option is that of the command `corpusmill train gec` with the same name.
    """
    language = load_language(lang, lang_settings)
    plan = plan_for(
        preset,
        pairs=pairs,
        rounds=rounds,
        round_pairs=round_pairs,
        round_lines=round_lines,
        batch_tokens=batch_tokens,
        learning_rate=learning_rate,
    )
    CorrectorExporter.check(output, model, mlm, critic)
    with Launch(output, **running) as launch:
        inputs: dict[str, ScannedCorpus] = {}
        for name, source in ((CLEAN, clean), (UNLABELLED, unlabelled)):
            if source is not None:
                reading = {"column": column, "encoding": encoding, "language": language.code}
                inputs[name] = launch.scan(name, source, **reading)
                _require_enough(name, inputs[name], language)
                require_language(language, inputs[name].sample, f"--{name}")
        for name, paths in ((LABELLED, labelled), (DEV, dev)):
            if paths:
                references = _references(paths, encoding)
                require_language(language, [each.source for each in references[:1000]], f"--{name}")
                lines = [orjson.dumps(tuple(each)).decode() for each in references]
                launch.scan(name, lines)
        if dev and scoring_method(language.code) == "errant":
            errant_aligner()  # Better to find it missing now than after the first fixer.
        basis = (language, preset, inputs[CLEAN].sample, launch.store)
        spec = launch.spec(
            TrainGecSpec,
            language=language,
            scheme=scheme,
            model=pin_fixer(model, *basis),
            mlm=pin_masked_model(mlm, "mlm", *basis),
            critic=critic and pin_masked_model(critic, "critic", *basis),
            plan=plan,
        )
        if spec.withholds_half:
            logger.warning(NO_REAL_ERRORS)
        return launch.run(spec)


def _references(paths: Sequence[Location] | Location, encoding: str) -> list[Reference]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [each for path in listed for each in read_references(os.fspath(path), encoding)]


def _require_enough(name: str, corpus: ScannedCorpus, language: Language) -> None:
    found = sum(
        len(words) >= FEWEST_WORDS
        for line in corpus.sample
        for words in split_sentences(line, language.code, language.longest_sentence)
    )
    if len(corpus.sample) >= FEWEST_SENTENCES[CLEAN]:  # Then it is only the corpus's start.
        found = found * corpus.input.lines // len(corpus.sample)
    if found < FEWEST_SENTENCES[name]:
        raise InputError(
            f"--{name} holds about {found:,} sentences, and training needs "
            f"{FEWEST_SENTENCES[name]:,} at the very least. Give more text; "
            "a useful corrector takes tens of thousands."
        )
