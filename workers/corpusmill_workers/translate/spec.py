"""The settings of a back-translation job."""

from typing import Literal, Self

from pydantic import Field, model_validator

from corpusmill_workers.aggregator.controller import DropRateController
from corpusmill_workers.engine.settings import MAX_BEAM, Precision, Scope
from corpusmill_workers.jobs.spec import JobSpec, ModelRef, Settings, Stage

STAGE = "translate"
INPUT = "corpus"


class Decoding(Settings):
    variants: int = Field(4, ge=1, le=64)
    beam: int = Field(1, ge=1, le=MAX_BEAM)
    scope: Scope = "decoder"
    precision: Precision = "auto"
    drop_rate: float = Field(0.04, ge=0, le=0.9)
    fixed_rate: bool = False
    target_bleu: float = Field(60.0, gt=0, lt=100)
    min_drop_rate: float = Field(0.01, gt=0, le=0.9)
    max_drop_rate: float = Field(0.1, gt=0, le=0.9)

    @property
    def steered(self) -> bool:
        return not self.fixed_rate and self.variants > 1

    @model_validator(mode="after")
    def _starts_within_bounds(self) -> Self:
        if self.steered and not self.min_drop_rate <= self.drop_rate <= self.max_drop_rate:
            raise ValueError(
                f"--drop-rate {self.drop_rate:g} is not between --min-drop-rate "
                f"{self.min_drop_rate:g} and --max-drop-rate {self.max_drop_rate:g}. "
                "Change those, or hold the rate with --fixed-rate."
            )
        return self


class Direction(Settings):
    """How one model is told what to translate from and to."""

    prefix: str = ""  # Text before each sentence.
    source_tag: str | None = None  # A token that the tokenizer adds to each sentence.
    prompt: tuple[int, ...] | None = None  # The decoder's first tokens, if not its usual ones.


class TranslateSpec(JobSpec):
    kind: Literal["translate"] = "translate"
    model: ModelRef
    from_language: str
    to_language: str
    direction: Direction
    decoding: Decoding

    def stages(self) -> list[Stage]:
        decoding = self.decoding
        controller = DropRateController(
            decoding.drop_rate,
            decoding.target_bleu if decoding.steered else None,
            decoding.min_drop_rate,
            decoding.max_drop_rate,
        )
        handler = "corpusmill_workers.translate.handler:translate_chunk"
        return [Stage(STAGE, "translate", handler, self.inputs[INPUT].chunks, INPUT, controller)]

    def describe(self) -> str:
        languages = f"{self.from_language} to {self.to_language}"
        return f"{languages}, {self.decoding.variants} variants of {self.model}"
