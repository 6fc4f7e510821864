"""What a corrector's folder holds besides the Hugging Face model."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError

from corpusmill_workers.engine.checkpoint import Checkpoint
from corpusmill_workers.errors import ModelError
from corpusmill_workers.jobs.spec import Settings

SETTINGS = "corrector.json"
CRITIC_SETTINGS = "critic.json"
CRITIC_WEIGHTS = "critic.safetensors"
CARD = "README.md"
LOCATOR = "locator."  # In the critic's weights, the head that marks tokens.

# Unset, it is left out, so that a job keeps its id.
OptionalChance = Annotated[float, Field(ge=0, le=1, exclude_if=lambda chance: not chance)]


def has_locator(folder: Path) -> bool:
    from safetensors import safe_open

    with safe_open(folder / CRITIC_WEIGHTS, "np") as weights:
        names = weights.keys()
    return any(name.startswith(LOCATOR) for name in names)


class CorrectorSettings(Settings):
    """The defaults suit a corrector that was made elsewhere."""

    format: Literal[1] = 1
    language: str | None = None
    prefix: str = ""
    longest_sentence: int = Field(default=80, ge=8)  # In words; a longer one is corrected in parts.
    min_confidence: float = Field(default=0, ge=0, le=1)  # Of an edit that is applied.
    min_suspicion: float = Field(default=0, ge=0, le=1)  # Of a sentence that the fixer is shown.
    min_doubt: OptionalChance = 0  # Of a token that it may change.
    min_certainty: OptionalChance = 0  # Of a sentence's edits together, for it to get any.

    @classmethod
    def read(cls, checkpoint: Checkpoint) -> Self:
        try:
            return cls(**checkpoint.settings(SETTINGS))
        except ValidationError as error:
            raise ModelError(
                f"This corpusmill does not understand {checkpoint.folder / SETTINGS} "
                f"(its {error.errors()[0]['loc'][0]}). Upgrade corpusmill, or mend the file."
            ) from None

    def write(self, folder: Path) -> None:
        (folder / SETTINGS).write_text(self.model_dump_json(indent=1) + "\n")
