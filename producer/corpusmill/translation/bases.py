"""Pins a pretrained translator and finds its direction, or refuses it at once."""

from typing import Any

from corpusmill.job import Location
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.jobs.models import pin
from corpusmill_workers.jobs.spec import ModelRef
from corpusmill_workers.jobs.store import Store
from corpusmill_workers.languages import primary
from corpusmill_workers.translate.direction import find_direction
from corpusmill_workers.translate.spec import Direction


def pin_translator(
    model: Location | None, source: str, target: str, prefix: str | None, store: Store
) -> tuple[ModelRef, Direction]:
    default = f"Helsinki-NLP/opus-mt-{primary(source)}-{primary(target)}"
    reference, checkpoint = pin(model or default, store)
    return reference, find_direction(checkpoint, load_tokenizer(checkpoint), source, target, prefix)


def translator_to_tune(
    model: Location | None, source: str, target: str, prefix: str | None, store: Store
) -> dict[str, Any]:
    """As the fields of a `TrainTranslatorSpec`."""
    reference, direction = pin_translator(model, source, target, prefix, store)
    languages = {"from_language": source, "to_language": target}
    return {"translator": reference, "direction": direction, **languages}
