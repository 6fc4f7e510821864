"""The settings of a back-translation job."""

from itertools import cycle, islice
from typing import Literal, Self

from pydantic import Field, model_validator

from corpusmill_workers.jobs.records import Json
from corpusmill_workers.jobs.spec import JobSpec, ModelRef, Settings, Stage
from corpusmill_workers.translate.decoding import Decoding

STAGE = "translate"
INPUT = "corpus"


class Direction(Settings):
    """How one model is told what to translate from and to."""

    prefix: str = ""  # Text before each sentence.
    source_tag: str | None = None  # A token that the tokenizer adds to each sentence.
    prompt: tuple[int, ...] | None = None  # The decoder's first tokens, if not its usual ones.


class DirectedModel(Settings):
    model: ModelRef
    direction: Direction


class TranslateSpec(JobSpec):
    kind: Literal["translate"] = "translate"
    model: ModelRef
    from_language: str
    to_language: str
    direction: Direction
    decoding: Decoding
    other_models: tuple[DirectedModel, ...] = Field((), exclude_if=lambda others: not others)

    @property
    def translators(self) -> list[DirectedModel]:
        """The variants are dealt to these in turn."""
        return [DirectedModel(model=self.model, direction=self.direction), *self.other_models]

    def models(self) -> list[ModelRef]:
        return [each.model for each in self.translators]

    def stages(self) -> list[Stage]:
        handler = "corpusmill_workers.translate.handler:translate_chunk"
        chunks = self.inputs[INPUT].chunks
        return [Stage(STAGE, "translate", handler, chunks, INPUT, self.decoding.controller())]

    def describe(self) -> str:
        decoding = self.decoding
        kind = {"dropout": "variants", "sample": "samples", "prune": "pruned variants"}
        models = " and ".join(map(str, self.models()))
        languages = f"{self.from_language} to {self.to_language}"
        return f"{languages}, {decoding.variants} {kind[decoding.method]} of {models}"

    def made_by(self, level: float) -> list[Json]:
        """For each variant of a chunk whose knob was at `level`, what its rows say of it."""
        steered = {"drop_rate": 0.0, self.decoding.knob: level}
        models = [{"model": str(model)} if self.other_models else {} for model in self.models()]
        return [{**steered, **model} for model in islice(cycle(models), self.decoding.variants)]

    @model_validator(mode="after")
    def _has_enough_variants(self) -> Self:
        variants, models = self.decoding.variants, len(self.translators)
        if variants < models:
            raise ValueError(f"--variants {variants} would leave out some of the {models} models.")
        if self.decoding.contrast and variants == models:
            raise ValueError(
                f"--contrast acts between variants of one model. Give --variants above {models}."
            )
        return self
