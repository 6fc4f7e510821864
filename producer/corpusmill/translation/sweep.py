"""What a sweep of a dev set found: each method's quality against its diversity."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any


@dataclass(frozen=True)
class Point:
    level: float  # The drop rate or the temperature.
    pairwise_bleu: float
    bleu: float  # The variants' mean, as is chrF.
    chrf: float
    seconds: float


@dataclass(frozen=True)
class Curve:
    method: str
    points: list[Point]  # Most diverse first.
    at_target: Point | None  # None if the points do not lie on both sides of the target.
    settings: dict[str, Any]  # For `translate`, to reach the target.


@dataclass(frozen=True)
class Sweep:
    target_bleu: float
    sentences: int
    plain_bleu: float  # Of the model itself, decoding greedily.
    curves: list[Curve]
    recommended: Curve | None  # The best at the target.


def interpolate(points: list[Point], target: float) -> Point | None:
    """Between the two neighbours whose pairwise BLEU encloses `target`."""
    for low, high in pairwise(points):
        if low.pairwise_bleu <= target <= high.pairwise_bleu:
            share = (target - low.pairwise_bleu) / (
                high.pairwise_bleu - low.pairwise_bleu or math.inf
            )
            ends = zip(vars(low).values(), vars(high).values(), strict=True)
            return Point(*(first + share * (second - first) for first, second in ends))
    return None
