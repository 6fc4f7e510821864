"""What a kind of job has to show in its report, beyond what every job has."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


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
