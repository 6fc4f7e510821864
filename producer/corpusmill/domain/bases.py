"""Pins the pretrained models that a kit starts from, or refuses them at once."""

from collections.abc import Collection

from corpusmill.job import Location
from corpusmill_workers.domain.specs import Preset
from corpusmill_workers.errors import ModelError
from corpusmill_workers.jobs.models import pin
from corpusmill_workers.jobs.spec import ModelRef
from corpusmill_workers.jobs.store import Store
from corpusmill_workers.languages import primary

ENCODERS = ("bert", "roberta", "xlm-roberta", "camembert")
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
    store: Store,
) -> dict[str, ModelRef]:
    def pinned(model: Location, option: str, types: Collection[str]) -> ModelRef:
        reference, checkpoint = pin(model, store)
        if checkpoint.model_type not in types:
            raise ModelError(
                f"{model} is a {checkpoint.model_type} model. Give --{option} one of these types: "
                f"{', '.join(types)}."
            )
        return reference

    is_english = primary(language) == "en"
    if generator is None and not is_english:
        raise ModelError(
            f"The default generator writes English. Give --generator a GPT-2 for {language}."
        )
    encoder = (ENGLISH_ENCODERS if is_english else MULTILINGUAL_ENCODERS)[preset]
    return {
        "generator": pinned(generator or ENGLISH_GENERATORS[preset], "generator", ["gpt2"]),
        "discriminator": pinned(discriminator or encoder, "discriminator", ENCODERS),
        "pair_classifier": pinned(
            classifier or MULTILINGUAL_ENCODERS[preset], "classifier", ENCODERS
        ),
    }
