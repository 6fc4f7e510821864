"""What a kind of job has to show in its report, beyond what every job has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

T = TypeVar("T")
SAMPLES = 12


class Sample(NamedTuple):
    label: str
    original: str
    versions: list[str]
    compared_with: str | None = None  # The versions' differences from this text are marked.


@dataclass
class Insights:
    scores: dict[str, list[float]] = field(default_factory=dict)  # Each is drawn as a histogram.
    terms: Counter[str] = field(default_factory=Counter)  # Rows that hold each term, even if none.
    funnel: dict[str, int] = field(default_factory=dict)  # Rows that are left after each step.
    samples: list[Sample] = field(default_factory=list)


def funnel_of(kept: int, reasons: Counter[str], order: Sequence[str] = ()) -> dict[str, int]:
    """`order` has the reasons as their filters come. Others follow, the commonest first."""
    left = kept + reasons.total()
    funnel = {"made": left}
    for reason in dict.fromkeys([*order, *dict(reasons.most_common())]):
        if reasons[reason]:
            funnel[reason] = left = left - reasons[reason]
    return funnel


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """An even sample."""
    return items[:: -(-len(items) // most) or 1]
