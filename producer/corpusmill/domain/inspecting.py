"""Checks a kit before a job is made of it, since users edit its terms and swap its models."""

from pathlib import Path

from corpusmill.terms.api import domain_extra
from corpusmill_workers.domain.fitness import require_encoder, require_generator
from corpusmill_workers.domain.kit import KitSettings
from corpusmill_workers.engine.checkpoint import MATCHING_WEIGHTS, Checkpoint
from corpusmill_workers.engine.tokenizer import load_tokenizer
from corpusmill_workers.errors import ModelError
from corpusmill_workers.translate.direction import find_direction
from corpusmill_workers.translate.spec import Direction
from corpusmill_workers.translate.training_spec import CARD


def inspect_kit(folder: Path, kit: KitSettings) -> tuple[int, Direction]:
    """How many terms it has, and how its translator is told what to do."""
    with domain_extra():
        from corpusmill_workers.domain.material import read_kit_terms

    require_generator(Checkpoint(folder / "generator"), str(folder / "generator"))
    for judge in (folder / "discriminator", folder / "pair_classifier"):
        require_encoder(Checkpoint(judge), str(judge), is_trained=True)
    if MATCHING_WEIGHTS not in Checkpoint(folder / "pair_classifier").config:
        raise ModelError(f"{folder / 'pair_classifier'} must be one that `train domain` made.")
    translator = Checkpoint(folder / "translator")
    prefix = translator.settings(CARD).get("direction", {}).get("prefix")
    languages = kit.from_language, kit.to_language
    direction = find_direction(translator, load_tokenizer(translator), *languages, prefix)
    return len(read_kit_terms(folder)), direction
