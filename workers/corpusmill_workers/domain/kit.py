"""A kit's folder: four Hugging Face models, and the files beside them. See docs/store.md."""

import json
from pathlib import Path
from typing import Self

from corpusmill_workers.errors import ModelError
from corpusmill_workers.jobs.spec import Settings
from corpusmill_workers.jobs.store import require_known_format

FORMAT = 1
MATERIAL = "kit.json", "terms.jsonl", "sentences.jsonl", "words.txt"
SETTINGS, TERMS, SENTENCES, WORDS = MATERIAL
MODELS = ("generator", "discriminator", "translator", "pair_classifier")  # A folder each.


class KitSettings(Settings):
    format: int = FORMAT
    from_language: str
    to_language: str
    trees: bool
    domain_threshold: float
    pair_threshold: float

    @classmethod
    def read(cls, folder: Path) -> Self:
        if absent := [name for name in (*MATERIAL, *MODELS) if not (folder / name).exists()]:
            raise ModelError(
                f"{folder} is not a kit: it has no {absent[0]}. `train domain` makes one."
            )
        try:
            fields = json.loads((folder / SETTINGS).read_bytes())
            require_known_format(fields["format"], "The kit")
            return cls(**fields)
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / SETTINGS} is damaged. Export the kit again.") from error
