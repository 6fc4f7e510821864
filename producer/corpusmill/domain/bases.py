"""Pins the pretrained models that a kit starts from, or refuses them at once."""

from collections.abc import Sequence

from corpusmill.job import Location
from corpusmill_workers.domain.fitness import require_encoder, require_generator
from corpusmill_workers.domain.specs import Preset
from corpusmill_workers.errors import ModelError
from corpusmill_workers.jobs.models import pin
from corpusmill_workers.jobs.spec import ModelRef
from corpusmill_workers.jobs.store import Store
from corpusmill_workers.languages import primary

# By preset.
ENGLISH_GENERATORS = {"quick": "distilbert/distilgpt2", "full": "openai-community/gpt2"}
ENGLISH_ENCODERS = {
    "quick": "sentence-transformers/all-MiniLM-L6-v2",
    "full": "FacebookAI/roberta-base",
}
MULTILINGUAL_ENCODERS = {
    "quick": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "full": "FacebookAI/xlm-roberta-base",
}


def pin_bases(
    generator: Location | None,
    discriminator: Location | None,
    classifier: Location | None,
    preset: Preset,
    language: str,
    sample: Sequence[str],
    store: Store,
) -> dict[str, ModelRef]:
    is_english = primary(language) == "en"
    if generator is None and not is_english:
        raise ModelError(f"The default generator writes English. Give --generator for {language}.")
    encoder = (ENGLISH_ENCODERS if is_english else MULTILINGUAL_ENCODERS)[preset]
    writer, checkpoint = pin(generator or ENGLISH_GENERATORS[preset], store)
    require_generator(checkpoint, "--generator", sample)
    judge, checkpoint = pin(discriminator or encoder, store)
    require_encoder(checkpoint, "--discriminator")
    pair_judge, checkpoint = pin(classifier or MULTILINGUAL_ENCODERS[preset], store)
    require_encoder(checkpoint, "--classifier")
    return {"generator": writer, "discriminator": judge, "pair_classifier": pair_judge}
