"""What callers ask of the engine, and what they get back. Imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

Precision = Literal["auto", "int8", "bf16", "fp16", "fp32"]
Method = Literal["dropout", "sample", "prune"]  # Of making variants.

# Narrowest first; each scope masks all that the ones before it mask.
Scope = Literal["decoder", "layers", "all"]

MAX_BEAM = 32


@dataclass(frozen=True)
class Search:
    """Greedy by default; beam search if `beam` > 1; sampling if `temperature` > 0.

    With a `penalty`, variants decode in turn. A token loses that many nats for each earlier
    variant that has the n-grams which it would end.
    """

    beam: int = 1
    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    max_new_tokens: int | None = None
    said_once: frozenset[int] = frozenset()  # Tokens that top-k sampling does not draw again.
    penalty: float = 0.0

    def __post_init__(self) -> None:
        if self.beam > 1 and self.temperature > 0:
            raise ValueError("Beam search and sampling cannot be combined.")
        if self.said_once and not (self.temperature and self.top_k):
            raise ValueError("Only top-k sampling avoids repeats.")


@dataclass(frozen=True)
class Variant:
    """The base model with each weight in `scope` zeroed with probability `drop_rate`.

    The seed fixes the mask and, when sampling, the draws.
    """

    drop_rate: float = 0.0
    seed: int = 0
    spared: float = 0.0  # The share of each matrix, largest first, that is never zeroed.
    rescale: bool = False  # Weights that escape by chance grow, so that the mean is the base's.

    @property
    def kept(self) -> float:
        """What those weights are divided by."""
        return 1 - self.drop_rate if self.rescale else 1.0


class Output(NamedTuple):
    tokens: list[int]  # Without the prompt and the end token.
    log_probability: float  # Of the tokens and the end token.
    cut_off: bool  # The length limit ended it, not the model.


class Generator(Protocol):
    max_length: int

    def generate(
        self,
        inputs: Sequence[Sequence[int]],
        search: Search = ...,
        variants: Sequence[Variant] = ...,
        scope: Scope = ...,
        prompt: Sequence[int] | None = ...,
    ) -> list[list[Output]]:
        """One list of outputs for each variant, in the order of `inputs`."""


def output_limit(input_length: int, search: Search) -> int:
    """How many tokens may be generated; a translation that needs more is nearly always a loop."""
    return search.max_new_tokens or 2 * input_length + 16
