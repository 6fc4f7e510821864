"""How the variants of a back-translation job are made, and what is steered."""

from typing import Any, NamedTuple, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from corpusmill_workers.aggregator.controller import DiversityController
from corpusmill_workers.engine.settings import MAX_BEAM, Method, Precision, Scope, Search, Variant
from corpusmill_workers.jobs.spec import Settings

MAX_DROP_RATE, MAX_TEMPERATURE = 0.9, 10.0
PRUNED_SHARE = 0.5  # Of the smallest weights. Pruning them all would make the variants equal.
CONTRAST_TOP_K = 32  # Charging a whole vocabulary at each step would cost more than the model.
MASKING = ("drop_rate", "min_drop_rate", "max_drop_rate", "scope", "rescale")
SAMPLING = ("temperature", "min_temperature", "max_temperature", "top_k", "top_p")
# Left out of a spec while they are off, so that a job of 0.1.0 keeps its id.
OPTIONAL = ("method", "spare", "rescale", "contrast")


class Traits(NamedTuple):
    knob: str  # The setting that is steered.
    slope: float  # Of log(-log pairwise BLEU) in log(knob), as measured.
    ceiling: float  # The highest that the knob can go.
    foreign: tuple[str, ...]  # Settings that do not apply.
    defaults: dict[str, float]


METHODS: dict[Method, Traits] = {
    "dropout": Traits("drop_rate", 0.65, MAX_DROP_RATE, SAMPLING, {}),
    "sample": Traits("temperature", 1.2, MAX_TEMPERATURE, (*MASKING, "spare"), {}),
    "prune": Traits(
        "drop_rate",
        2.8,
        PRUNED_SHARE,
        (*SAMPLING, "spare"),
        {"drop_rate": 0.25, "min_drop_rate": 0.05, "max_drop_rate": 0.4},
    ),
}


class Decoding(Settings):
    method: Method = "dropout"
    variants: int = Field(4, ge=1, le=64)
    beam: int = Field(1, ge=1, le=MAX_BEAM)
    precision: Precision = "auto"
    fixed_rate: bool = False
    target_bleu: float = Field(60.0, gt=0, lt=100)
    contrast: float = Field(0.0, ge=0, le=100)

    scope: Scope = "decoder"
    drop_rate: float = Field(0.04, ge=0, le=MAX_DROP_RATE)
    min_drop_rate: float = Field(0.01, gt=0, le=MAX_DROP_RATE)
    max_drop_rate: float = Field(0.1, gt=0, le=MAX_DROP_RATE)
    spare: float = Field(0.0, ge=0, lt=1)
    rescale: bool = False

    temperature: float = Field(0.4, gt=0, le=MAX_TEMPERATURE)
    min_temperature: float = Field(0.05, gt=0, le=MAX_TEMPERATURE)
    max_temperature: float = Field(1.2, gt=0, le=MAX_TEMPERATURE)
    top_k: int = Field(0, ge=0)
    top_p: float = Field(1.0, gt=0, le=1)

    @property
    def steered(self) -> bool:
        return not self.fixed_rate and self.variants > 1

    @property
    def knob(self) -> str:
        return METHODS[self.method].knob

    def controller(self) -> DiversityController:
        first, lowest, highest = (getattr(self, end + self.knob) for end in ("", "min_", "max_"))
        target = self.target_bleu if self.steered else None
        slope = METHODS[self.method].slope
        return DiversityController(first, target, lowest, highest, self.knob, slope)

    def search(self, level: float) -> Search:
        """`level` is the knob's value. The penalty follows it, so that one knob steers both."""
        penalty = self.contrast * level
        if self.method != "sample":
            return Search(self.beam, penalty=penalty)
        top_k = self.top_k or (CONTRAST_TOP_K if penalty else 0)
        return Search(temperature=level, top_k=top_k, top_p=self.top_p, penalty=penalty)

    def variant(self, level: float, seed: int) -> Variant:
        if self.method == "sample" or not level:
            return Variant(seed=seed)
        if self.method == "prune":
            return Variant(PRUNED_SHARE, seed, 1 - level / PRUNED_SHARE, self.rescale)
        return Variant(level, seed, self.spare, self.rescale)

    @model_validator(mode="before")
    @classmethod
    def _with_the_methods_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        traits = METHODS.get(given.get("method", "dropout"))
        return traits.defaults | given if traits else given

    @model_validator(mode="after")
    def _suits_the_method(self) -> Self:
        for name in METHODS[self.method].foreign:
            if name in self.model_fields_set:
                takers = (method for method, each in METHODS.items() if name not in each.foreign)
                raise ValueError(
                    f"--{name.replace('_', '-')} is for --method {' or '.join(takers)}, "
                    f"not {self.method}."
                )
        if self.method == "sample" and self.beam > 1:
            raise ValueError("--beam is for --method dropout or prune: sampling has no beam.")
        if self.method == "prune" and max(self.drop_rate, self.max_drop_rate) > PRUNED_SHARE:
            raise ValueError(
                f"--method prune takes a --drop-rate and --max-drop-rate of up to {PRUNED_SHARE}."
            )
        if self.contrast and not getattr(self, self.knob):
            raise ValueError("--contrast is a multiple of --drop-rate, so that cannot be 0.")
        return self

    @model_validator(mode="after")
    def _starts_within_bounds(self) -> Self:
        steering, option = self.controller(), self.knob.replace("_", "-")
        if self.steered and not steering.lowest <= steering.first <= steering.highest:
            raise ValueError(
                f"--{option} {steering.first:g} is not between --min-{option} "
                f"{steering.lowest:g} and --max-{option} {steering.highest:g}. "
                "Change those, or hold it with --fixed-rate."
            )
        return self

    @model_serializer(mode="wrap")
    def _without_idle_settings(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        off = (name for name in OPTIONAL if getattr(self, name) == fields[name].default)
        idle = {*off, *METHODS[self.method].foreign}
        return {name: value for name, value in dump(self).items() if name not in idle}
