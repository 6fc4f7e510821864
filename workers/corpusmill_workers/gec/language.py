"""A language's settings: one TOML table, ours or the user's."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, ValidationError, model_validator

from corpusmill_workers.errors import LanguageError
from corpusmill_workers.gec.spelling import Spelling
from corpusmill_workers.jobs.spec import Settings
from corpusmill_workers.languages import primary, standard

BUILT_IN = Path(__file__).with_name("languages")

Operation = Literal[
    "delete", "insert", "replace", "omit", "add", "swap", "inflect", "typo", "reorder",
    "clip", "extend", "blend",
]  # fmt: skip
Scheme = Literal["mixed", "paper", "chained"]
Weights = Annotated[tuple[NonNegativeFloat, ...], Field(min_length=1)]


class Models(Settings):
    """Where training starts, unless the user chooses."""

    model: str
    mlm: str


class Language(Settings):
    format: Literal[1] = 1
    code: str
    error_counts: Weights  # The chance of no error in a sentence, of one, and so on.
    breakpoints: Annotated[tuple[PositiveInt, ...], Field(min_length=1)]
    greatest_distance: PositiveInt = 2
    spelling: Spelling = "letters"
    mask_ratio: float = Field(0.05, ge=0, lt=1)
    longest_sentence: int = Field(48, ge=8)  # In words, for training.
    models: dict[str, Models] = Field(default_factory=dict)  # By preset.

    # The mixed scheme. Without these it is the paper's.
    mixed_error_counts: Weights | None = None
    operations: dict[Operation, NonNegativeFloat] = Field(default_factory=dict)
    omitted: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    added: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    swaps: tuple[tuple[str, NonNegativeFloat], ...] = ()  # Words that are taken for each other.
    mistaken: tuple[tuple[str, str, NonNegativeFloat], ...] = ()  # Right, wrong, weight.
    endings: tuple[tuple[str, str, NonNegativeFloat], ...] = ()  # The same, of endings.
    verb_endings: tuple[str, ...] = ()
    subjects: str = ""  # Pronouns that are never corrected to one another.
    classes: dict[str, str] = Field(default_factory=dict)  # Words that give an edit its type.

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if list(self.breakpoints) != sorted(set(self.breakpoints)):
            raise ValueError("breakpoints must rise")
        tables = (self.error_counts, self.mixed_error_counts, [*self.operations.values()])
        if any(weights and not any(weights) for weights in (*tables, [*self.added.values()])):
            raise ValueError("a table of weights is all zeros")
        return self


def built_in_languages() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_language(code: str, settings: str | os.PathLike[str] | None = None) -> Language:
    code = primary(standard(code))
    if settings is None and code not in built_in_languages():
        raise LanguageError(
            f"There are no settings for the language {code}, only for "
            f"{' and '.join(built_in_languages())}. Copy {BUILT_IN / 'en.toml'}, adapt it, "
            "and give it with --lang-settings."
        )
    path = Path(settings or BUILT_IN / f"{code}.toml")
    try:
        language = Language.model_validate(
            {"code": code} | tomllib.loads(path.read_text("utf-8-sig"))
        )
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in problem["loc"])
        raise LanguageError(f"{path}: {place}{problem['msg']}. Mend that setting.") from None
    except (OSError, ValueError) as error:
        raise LanguageError(f"Cannot read {path} as TOML in UTF-8: {error}") from None
    if language.code != code:
        raise LanguageError(f"{path} is for {language.code}, but --lang is {code}. Change one.")
    return language
