"""Pins the pretrained models that noise and training start from, or refuses them at once."""

import os
from collections.abc import Sequence

from corpusmill.job import Location
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.errors import ModelError
from corpusmill_workers.gec.coverage import require_vocabulary
from corpusmill_workers.gec.language import Language
from corpusmill_workers.gec.specs import Preset
from corpusmill_workers.gec.spelling import speller
from corpusmill_workers.jobs.models import pin
from corpusmill_workers.jobs.spec import ModelRef
from corpusmill_workers.jobs.store import Store

FIXER_TYPES = ("t5", "mt5", "bart", "bert")


def pin_fixer(
    given: Location | None, language: Language, preset: Preset, sample: Sequence[str], store: Store
) -> ModelRef:
    model = _chosen(given, "model", language, preset)
    reference, checkpoint = pin(model, store)
    if checkpoint.model_type not in FIXER_TYPES:
        raise ModelError(
            f"A fixer cannot start from a {checkpoint.model_type} model. "
            f"Give --model one of these types: {', '.join(FIXER_TYPES)}."
        )
    require_vocabulary(load_tokenizer(checkpoint), sample, model)
    return reference


def pin_masked_model(
    given: Location | None,
    option: str,
    language: Language,
    preset: Preset,
    sample: Sequence[str],
    store: Store,
) -> ModelRef:
    speller(language.spelling)  # Its library may be missing.
    model = _chosen(given, option, language, preset)
    reference, checkpoint = pin(model, store)
    tokenizer = load_tokenizer(checkpoint)
    if checkpoint.config.get("is_encoder_decoder") or not (
        {"[MASK]", "<mask>"} & set(tokenizer.special.values())
    ):
        raise ModelError(f"{model} is no masked language model. Give --{option} one such as BERT.")
    require_vocabulary(tokenizer, sample, model)
    return reference


def _chosen(given: Location | None, option: str, language: Language, preset: Preset) -> str:
    if given is None and preset not in language.models:
        raise ModelError(f"The settings for {language.code} name no models. Give --{option}.")
    return os.fspath(given or getattr(language.models[preset], option))
